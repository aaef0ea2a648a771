//! Schemas that a vendor takes, and the fallback for those that it doesn't.

use futures_util::future::LocalBoxFuture;
use serde_json::json;
use typed_output::hosted::Hosted;
use typed_output::provider::{Capabilities, Events, Request};
use typed_output::{AgentBuilder, Error, ErrorKind, Format, Model, Output, Provider, Tool};

use super::{City, city, paris};
use crate::script::{End, calls, says};
use crate::server::Server;
use crate::vendors::{Anthropic, Responses, Vendor};
use crate::zoo::{self, Animal, Visitor};

for_every_vendor!(the_vendor_takes_every_type_in_the_zoo, many_tools_stay_within_the_limits);

async fn the_vendor_takes_every_type_in_the_zoo(vendor: Vendor) {
    struct Questions(AgentBuilder, Vec<LocalBoxFuture<'static, [Error; 2]>>);
    impl Visitor for Questions {
        fn visit<T: Animal>(&mut self) {
            let (answer, terminal) = (self.0.clone().answer::<T>(), self.0.clone().terminal::<T>());
            self.1.push(Box::pin(async move {
                [answer.ask("One?").await.unwrap_err(), terminal.ask("One?").await.unwrap_err()]
            }));
        }
    }
    let server = Server::start(vendor, [says("{").ending(End::CutOff).whole()]).await;
    let mut questions = Questions(server.agent(), Vec::new());
    zoo::visit_all(&mut questions);

    for question in questions.1 {
        let errors = question.await;
        let requests = server.requests();
        for (error, request) in errors.iter().zip(&requests[requests.len() - 2..]) {
            assert_eq!(error.kind(), ErrorKind::CutOff, "{error}\n{}", request.text);
        }
        let answer = &requests[requests.len() - 2].body;
        let enforced = answer.pointer(vendor.places().schema).is_some_and(|s| s.is_object());
        assert_eq!(errors[0].record().unwrap().fallbacks.is_empty(), enforced, "{answer}");
    }
}

async fn many_tools_stay_within_the_limits(vendor: Vendor) {
    #[derive(Output)]
    struct Filter {
        near: Option<String>,
        within: Option<u8>,
    }
    let server = Server::start(vendor, [calls([city("Paris", 5)]).whole()]).await;
    let guide = (0..25).fold(server.agent(), |agent, n| {
        let find = async |filter: Filter| Ok::<_, String>((filter.near, filter.within));
        agent.tool(Tool::new(format!("find_{n}"), "Find places", find))
    });
    assert_eq!(guide.terminal::<City>().ask("A city?").await.unwrap().data, paris());
    assert!(server.last().text.contains("find_24"));
}

/// Only at a vendor's own address is the schema left out of the prompt when it can be enforced.
struct Official(Hosted);

impl Provider for Official {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities { shows_schema: true, ..self.0.capabilities() }
    }

    fn generate<'a>(&'a self, request: Request<'a>) -> Events<'a> {
        self.0.generate(request)
    }
}

/// The schema is in the prompt and off the wire, the record says why, and the reader enforces it.
async fn assert_falls_back<T: Animal>(
    vendor: Vendor,
    format: Format<T>,
    hint: &str,
    replies: [&str; 2],
) {
    let server = Server::start(vendor, replies.map(|text| says(text).whole())).await;
    let model = Model::new(Official(server.provider().build().unwrap()));
    let agent = model.agent().answer_with(format);
    let record = agent.ask("One?").await.map(|reply| reply.record).unwrap();
    assert_eq!((record.attempts.len(), record.fallbacks.len()), (2, 1), "{record:?}");
    let (body, places) = (server.last().body, vendor.places());
    assert_eq!(body.pointer(places.schema), None);
    assert!(body.pointer(places.system).unwrap().to_string().contains(hint), "{body}");
}

#[tokio::test]
async fn recursion_falls_back_to_the_prompt_on_anthropic() {
    let tree = |leaf| json!({"leaf": 1, "children": [{"leaf": leaf, "children": []}]}).to_string();
    let format = Format::of::<zoo::types::Tree>();
    assert_falls_back(&Anthropic, format, "children", [&tree(256), &tree(255)]).await;
}

#[tokio::test]
async fn any_json_falls_back_to_the_prompt_on_openai() {
    let replies = [r#"{"value":[1],"map":7}"#, r#"{"value":[1],"map":{"a":null}}"#];
    assert_falls_back(&Responses, Format::of::<zoo::types::Anything>(), "map", replies).await;
}
