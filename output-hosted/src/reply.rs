//! One reply from start to end, over as many tries as it takes.

use std::collections::VecDeque;
use std::mem;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use http::HeaderValue;

use super::Shared;
use super::failure::{self, Rejection, transient};
use super::frames::Frames;
use super::protocol::Decoder;
use super::retry::Budget;
use output_runtime::provider::{Event, Events, Finish, ProviderError, Request, Stop, Usage};

/// How long to wait for the body to end after its final event. Only a connection that was read
/// to the end is reused.
const LINGER: Duration = Duration::from_millis(100);

/// The reply's events, ending with [`Event::Finish`] or an error. Dropping them hangs up.
pub(super) fn events<'a>(hosted: &'a Shared, request: Request<'a>) -> Events<'a> {
    let reply = Box::new(Reply {
        hosted,
        request,
        budget: Budget::new(&hosted.retry, &hosted.pause, hosted.transport.timeouts.total),
        open: None,
        ready: VecDeque::new(),
        shown: false,
    });
    let step = |reply: Option<Box<Reply<'a>>>| async {
        let mut reply = reply?;
        let item = reply.next().await;
        let is_last = matches!(item, Ok(Event::Finish(_)) | Err(_));
        Some((item, (!is_last).then_some(reply)))
    };
    stream::unfold(Some(reply), step).boxed()
}

struct Reply<'a> {
    hosted: &'a Shared,
    request: Request<'a>,
    budget: Budget<'a>,
    open: Option<Open>,
    ready: VecDeque<Event>,
    /// The caller has had events from this try.
    shown: bool,
}

/// A response that is being read.
struct Open {
    frames: Frames,
    decoder: Box<dyn Decoder>,
    request_id: Option<HeaderValue>,
}

impl Reply<'_> {
    async fn next(&mut self) -> Result<Event, ProviderError> {
        let secrets = &self.hosted.transport.secrets;
        loop {
            if let Some(mut event) = self.ready.pop_front() {
                if let Event::Finish(Finish { stop, .. }) = &mut event
                    && let Stop::CutOff(output_runtime::provider::Cutoff::Other(why))
                    | Stop::Refused(why)
                    | Stop::Malformed(why) = stop
                {
                    secrets.clean(why);
                }
                self.shown = true;
                return Ok(event);
            }
            // The rare steps are boxed, so that the future made for each event stays small.
            let outcome = match &mut self.open {
                Some(open) => open.read(&mut self.ready).await,
                None => {
                    Box::pin(self.budget.admit()).await?;
                    Box::pin(self.start()).await
                }
            };
            if let Err(mut error) = outcome {
                let id = self.open.take().and_then(|open| failure::text(&open.request_id?));
                error.request_id = id.or(error.request_id);
                self.ready.clear();
                Box::pin(self.budget.recover(secrets.redact(error))).await?;
                if mem::take(&mut self.shown) {
                    return Ok(Event::Restart);
                }
            }
        }
    }

    async fn start(&mut self) -> Result<(), ProviderError> {
        let Shared { protocol, ref model, ref transport, ref accepted, .. } = *self.hosted;
        let mut form = accepted.get();
        let stop = loop {
            let body = form.encode(protocol, model, &self.request)?;
            match transport.post(protocol, body, self.budget.deadline).await {
                Ok(response) => {
                    accepted.remember(form);
                    self.open = Some(Open {
                        request_id: failure::request_id(response.headers()).cloned(),
                        frames: Frames::new(response.into_body(), protocol),
                        decoder: protocol.decoder(self.request.settings),
                    });
                    return Ok(());
                }
                Err(Rejection::Failed(error)) => {
                    form = form.after(&error, protocol, &self.request).ok_or(error)?;
                }
                Err(Rejection::Refused(reason)) => break Stop::Refused(reason),
                Err(Rejection::Malformed { text, reason }) => {
                    self.ready.extend((!text.is_empty()).then_some(Event::Text(text)));
                    break Stop::Malformed(reason);
                }
            }
        };
        self.ready.push_back(Event::Finish(Finish::new(stop, Usage::default())));
        Ok(())
    }
}

impl Open {
    /// Decodes one more frame.
    async fn read(&mut self, ready: &mut VecDeque<Event>) -> Result<(), ProviderError> {
        let is_finished = |ready: &VecDeque<_>| matches!(ready.back(), Some(Event::Finish(_)));
        let Some(data) = self.frames.next().await? else {
            self.decoder.end(ready)?;
            return match is_finished(ready) {
                true => Ok(()),
                false => Err(transient("the stream ended before its final event")),
            };
        };
        let data = data.trim_ascii();
        if !data.is_empty() {
            self.decoder.decode(data, ready)?;
        }
        if is_finished(ready) {
            // The reply is whole, whatever follows.
            let drain = async { while let Ok(Some(_)) = self.frames.next().await {} };
            let _ = Box::pin(tokio::time::timeout(LINGER, drain)).await;
        }
        Ok(())
    }
}
