//! Lowers a schema to what a provider accepts, by transforms of its tree that follow the provider's
//! [`Profile`]: `form` settles what the JSON looks like, `rules` decides who enforces what, and
//! `size` checks the provider's limits. `plain` serves where there is no profile, or no fit.
//! `compact` writes the schema for a prompt.

mod compact;
mod form;
mod lowered;
mod plain;
mod profile;
mod rules;
mod size;
mod words;

use lowered::Enforcement;
pub use lowered::Lowered;
use profile::Profile;
pub use profile::{Dialect, Placement};
use schemars::Schema;
pub use size::Allowance;

use crate::schema::{self, Copies, Node, Parsed, Type};
use crate::shape::WRAPPER;

impl Dialect {
    /// The schema to send. The reader still enforces whatever is left out.
    ///
    /// Use one `allowance` for all the schemas of a request.
    #[doc(hidden)]
    pub fn lower(
        self,
        schema: &Schema,
        placement: Placement,
        allowance: &mut Allowance,
    ) -> Lowered {
        self.lower_choice(schema, false, placement, allowance)
    }

    /// Like [`lower`](Self::lower). With `is_choice`, the schema's range lists a choice's options.
    pub(crate) fn lower_choice(
        self,
        schema: &Schema,
        is_choice: bool,
        placement: Placement,
        allowance: &mut Allowance,
    ) -> Lowered {
        let keeps_range = is_choice && self == Self::Llguidance;
        let enforcement = match self.profile(placement) {
            Some(profile) => match fit(schema, keeps_range, &profile, placement, allowance) {
                Ok(lowered) => return lowered,
                Err(reason) => Enforcement::Fallback(reason),
            },
            None if self == Self::Standard => Enforcement::Unchanged,
            None => Enforcement::Fallback("the provider takes no schema".into()),
        };
        let is_tool = placement == Placement::Tool;
        let wrapped = is_tool && !is_object(schema);
        let prompt = plain::wrapped_if(wrapped, schema);
        // A tool's parameters are sent even so, and some servers make a grammar of any that they get.
        let sent = match is_tool && self != Self::Standard {
            true => plain::rules_in_words(prompt.clone()),
            false => prompt.clone(),
        };
        let Parsed { tree, gap } = schema::parse(prompt.as_value());
        Lowered {
            schema: sent,
            template: compact::render(&tree).filter(|_| gap.is_none()),
            prompt: plain::for_prompt(prompt).into(),
            enforcement,
            wrapped,
            has_pairs: false,
        }
    }
}

/// The lowered schema, or why the provider can't be asked to enforce it.
fn fit(
    schema: &Schema,
    keeps_range: bool,
    profile: &Profile,
    placement: Placement,
    allowance: &mut Allowance,
) -> Result<Lowered, String> {
    let Parsed { tree, gap } = schema::parse(schema.as_value());
    gap.map_or(Ok(()), Err)?;
    if tree.root.is_never() {
        return Err("no value fits the schema".into());
    }
    size::check_recursion(&tree, profile)?;
    let mut wire = form::encode(&tree, profile, Copies::of(schema.as_value()))?;
    let has_object_root = matches!(wire.root.of, Type::Object(_));
    let is_as_written = wire == tree && has_object_root == is_object(schema);
    let wrapped = (profile.closed || placement == Placement::Tool) && !has_object_root;
    if wrapped {
        wire.root = Node::record([(WRAPPER, wire.root)]);
    }
    let prompt = if is_as_written { plain::wrapped_if(wrapped, schema) } else { wire.to_schema() };
    let template = compact::render(&wire);
    let division = rules::divide(&mut wire, keeps_range, profile);
    size::admit(&wire, profile, placement, allowance)?;
    Ok(Lowered {
        schema: wire.to_schema(),
        template,
        prompt: plain::for_prompt(prompt).into(),
        enforcement: Enforcement::Divided(division),
        wrapped,
        has_pairs: profile.closed,
    })
}

fn is_object(schema: &Schema) -> bool {
    schema.as_value()["type"] == "object"
}
