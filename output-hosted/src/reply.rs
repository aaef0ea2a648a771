//! One reply from start to end, over as many tries as it takes.

use std::mem;
use std::sync::PoisonError;
use std::sync::atomic::Ordering::Relaxed;

use futures_util::{StreamExt, stream};
use output_runtime::provider::{
    Cutoff, Event, Events, Fault, Finish, ProviderError, Request, Stop,
};
use reqwest::StatusCode;

use crate::protocol::{Decoded, Decoder, Form, Lookup};
use crate::rejection::{Rejection, request_id, retry_after};
use crate::retry::Tries;
use crate::transport::{Body, Frames};
use crate::{Shared, transient};

/// The reply's events, ending with [`Event::Finish`] or an error. Dropping them hangs up.
pub(crate) fn events<'a>(hosted: &'a Shared, request: Request<'a>) -> Events<'a> {
    let reply = Box::new(Reply {
        hosted,
        request,
        tries: Tries::new(&hosted.retry, &hosted.gate, hosted.total_timeout),
        stream: None,
        decoded: Decoded::new(request.settings),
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
    tries: Tries<'a>,
    /// The response that is being read.
    stream: Option<(Frames, Box<dyn Decoder>)>,
    decoded: Decoded,
    /// The caller has had events from this try.
    shown: bool,
}

impl Reply<'_> {
    async fn next(&mut self) -> Result<Event, ProviderError> {
        loop {
            if let Some(mut event) = self.decoded.events.pop_front() {
                if let Event::Finish(Finish { stop, .. }) = &mut event
                    && let Stop::CutOff(Cutoff::Other(why))
                    | Stop::Refused(why)
                    | Stop::Malformed(why) = stop
                {
                    self.hosted.secrets.clean(why, self.request.settings);
                }
                self.shown = true;
                return Ok(event);
            }
            // The rare steps are boxed, so that the future made for each event stays small.
            if self.stream.is_none() {
                Box::pin(self.tries.wait_for_turn()).await?;
            }
            if let Err(rejection) = self.advance().await
                && let Some(error) = self.settle(rejection)
            {
                Box::pin(self.tries.recover(error)).await?;
                if mem::take(&mut self.shown) {
                    return Ok(Event::Restart);
                }
            }
        }
    }

    /// Sends the request, or decodes more of its response.
    async fn advance(&mut self) -> Result<(), Rejection> {
        let Some((frames, decoder)) = &mut self.stream else { return Box::pin(self.send()).await };
        loop {
            match frames.next().await? {
                Some(data) => decoder.decode(data, &mut self.decoded)?,
                None => {
                    decoder.end(&mut self.decoded)?;
                    if !self.decoded.is_finished() {
                        return Err(transient("the stream ended before its final event").into());
                    }
                }
            }
            // A reader that has fallen behind catches up by passing on several tokens as one event.
            if !(frames.has_backlog() && self.decoded.has_room()) {
                break;
            }
        }
        if self.decoded.is_finished() {
            Box::pin(frames.drain()).await;
            Box::pin(self.check_server(self.decoded.usage.total())).await?;
        }
        Ok(())
    }

    async fn send(&mut self) -> Result<(), Rejection> {
        let Shared { protocol, ref model, ref transport, ref endpoint, .. } = *self.hosted;
        let accepted = || self.hosted.accepted_form.lock().unwrap_or_else(PoisonError::into_inner);
        let (framing, mut form) = (protocol.vendor().framing, *accepted());
        let request = self.request;
        let encode = |form: Form| form.encode(protocol, model, &request);
        loop {
            let json = encode(form)?;
            // No token is shorter than a byte.
            self.check_server(json.len() as u64).await?;
            let body = transport.send(endpoint, Some(json.clone()), self.tries.deadline).await?;
            if body.is_stream(framing) {
                if let Some(lookup) = protocol.unreported_context(body.response.headers()) {
                    self.decoded.context = self.look_up(lookup).await?;
                }
                accepted().include(form);
                self.hosted.gate.note_accepted();
                self.stream = Some((Frames::new(body, framing), protocol.decoder()));
                return Ok(());
            }
            match self.rejection(body).await {
                Rejection::Failed(error) => {
                    let differs = |&next: &Form| encode(next).is_ok_and(|other| other != json);
                    form = form.after(&error).find(differs).ok_or(error)?;
                }
                outcome => return Err(outcome),
            }
        }
    }

    async fn check_server(&mut self, tokens: u64) -> Result<(), ProviderError> {
        let Shared { protocol, is_checked, .. } = self.hosted;
        if !is_checked.load(Relaxed)
            && let Some(check) = protocol.check_server(&self.request, tokens)
        {
            self.look_up(check).await?;
            is_checked.store(true, Relaxed);
        }
        Ok(())
    }

    /// A server may lack the path. But one that fails for now has not answered, so the try fails.
    async fn look_up<T>(&mut self, lookup: Lookup<T>) -> Result<T, ProviderError> {
        let Shared { transport, model, .. } = self.hosted;
        let url = transport.address.join(lookup.path)?;
        let mut body = transport.send(&url, None, self.tries.deadline).await?;
        let (status, json) = (body.response.status().as_u16(), body.read_short().await?);
        if let Rejection::Failed(error) = Rejection::read(Some(status), &json)
            && matches!(error.fault, Fault::RateLimit | Fault::Transient)
        {
            return Err(error);
        }
        (lookup.read)(&serde_json::from_slice(&json).unwrap_or_default(), model)
    }

    /// Reads a response that is not a stream, and adds what to check where the setup may be at fault.
    async fn rejection(&mut self, mut body: Body) -> Rejection {
        let Shared { protocol, transport, .. } = self.hosted;
        let (status, text) = (body.response.status(), body.read_short().await.unwrap_or_default());
        let rejection = match status.is_success() {
            true => Rejection::despite_success(&text),
            false => Rejection::read(Some(status.as_u16()), &text),
        };
        let Rejection::Failed(mut error) = rejection else { return rejection };
        let said = match &*error.message {
            "" => status.canonical_reason().unwrap_or("no reason given"),
            message => message,
        };
        error.message = match (status, &transport.headers.missing_key) {
            (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN, Some(advice)) => {
                format!("no key was sent, {advice}: {said}")
            }
            (StatusCode::NOT_FOUND, _) => format!(
                "{said} (check the model's name, and that `{}` follows the base URL at {})",
                protocol.endpoint("MODEL"),
                transport.address.origin
            ),
            _ if status.is_redirection() => {
                "the server redirects, and redirects are not followed: use its final URL".into()
            }
            _ => said.into(),
        };
        let headers = body.response.headers();
        error.status.get_or_insert(status.as_u16());
        error.request_id = request_id(headers).or(error.request_id);
        error.retry_after = retry_after(headers).or(error.retry_after);
        Rejection::Failed(error)
    }

    /// Ends this try. A failure is returned without its secrets, and anything else finishes the reply.
    fn settle(&mut self, rejection: Rejection) -> Option<ProviderError> {
        let stream = self.stream.take();
        let stop = match self.hosted.protocol.reinterpret(rejection) {
            Rejection::Refused(reason) => Stop::Refused(reason),
            Rejection::Malformed { text, reason } => {
                self.decoded.text((!self.decoded.has_text).then_some(text));
                Stop::Malformed(reason)
            }
            Rejection::Failed(mut error) => {
                let id = stream.and_then(|(frames, _)| request_id(frames.body.response.headers()));
                error.request_id = id.or(error.request_id);
                for text in error.request_id.iter_mut().chain([&mut error.message]) {
                    self.hosted.secrets.clean(text, self.request.settings);
                }
                self.decoded = Decoded::new(self.request.settings);
                return Some(error);
            }
        };
        self.decoded.finish_with(stop);
        None
    }
}
