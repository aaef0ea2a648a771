use llguidance::api::TopLevelGrammar;
use llguidance::toktrie::ApproximateTokEnv;
use llguidance::{Matcher, ParserFactory};
use typed_output::__private::Placement;
use typed_output::{Dialect, Schema};

use crate::zoo::{self, Animal, Visitor};

pub struct Compiler(ParserFactory);

impl Compiler {
    pub fn new() -> Self {
        Self(ParserFactory::new_simple(&ApproximateTokEnv::single_byte_env()).unwrap())
    }

    pub fn compile(&self, schema: &Schema) {
        for placement in [Placement::Answer, Placement::Tool] {
            let sent = crate::lower(schema, Dialect::Llguidance, placement).schema().clone();
            let parser = self.0.create_parser(TopLevelGrammar::from_json_schema(sent.to_value()));
            assert_eq!(Matcher::new(parser).get_error(), None, "{}", schema.as_value());
        }
    }
}

impl Visitor for Compiler {
    fn visit<T: Animal>(&mut self) {
        self.compile(&T::schema());
    }
}

#[test]
fn llguidance_compiles_every_schema() {
    let mut compiler = Compiler::new();
    zoo::visit_all(&mut compiler);
    for schema in crate::run_time::schemas() {
        compiler.compile(&schema.try_into().unwrap());
    }
}
