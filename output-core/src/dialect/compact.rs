//! A schema as a template of the reply, with its descriptions and rules in comments. Small models
//! follow that better than JSON Schema, whose keywords they copy, and it takes fewer tokens.

use serde_json::Value;

use super::words;
use crate::schema::{List, Node, Object, Others, Rule, Tree, Type};

/// `None` if the tree has a part that only JSON Schema can say.
pub(super) fn render(tree: &Tree) -> Option<String> {
    let mut template = Template::default();
    template.entry("", &tree.root)?;
    for (name, definition) in &tree.definitions {
        template.text.push('\n');
        template.entry(&format!("<{name}> is "), definition)?;
    }
    Some(template.text.trim_start().into())
}

#[derive(Default)]
struct Template {
    text: String,
    depth: usize,
}

impl Template {
    fn line(&mut self, start: &str) {
        self.text.extend(["\n", &"  ".repeat(self.depth), start]);
    }

    /// Writes a node on a line of its own, after `label` and below its comments.
    fn entry(&mut self, label: &str, node: &Node) -> Option<()> {
        for line in comments(node).lines().filter(|line| !line.is_empty()) {
            self.line(&format!("// {line}"));
        }
        self.line(label);
        self.value(node)
    }

    fn value(&mut self, node: &Node) -> Option<()> {
        if node.rules.iter().any(|rule| matches!(rule, Rule::Other(..))) {
            return None;
        }
        match &node.of {
            _ if let Some(choices) = &node.choices => {
                let lead = if choices.len() == 1 { "" } else { "one of " };
                let choices = Vec::from_iter(choices.iter().map(Value::to_string));
                self.text.extend([lead, &choices.join(", ")]);
            }
            Type::Any => self.text += "any JSON",
            Type::Null => self.text += "null",
            Type::Boolean => self.text += "boolean",
            Type::Integer => self.text += "integer",
            Type::Number => self.text += "number",
            Type::String => self.text += "string",
            Type::Ref(name) => self.text.extend(["<", name, ">"]),
            Type::List(list) => self.list(list)?,
            Type::Object(object) => self.object(object)?,
            Type::AnyOf(options) if !options.is_empty() => self.union(options)?,
            Type::AnyOf(_) | Type::Verbatim(_) => return None,
        }
        self.text.extend(node.nullable.then_some(" or null"));
        Some(())
    }

    fn union(&mut self, options: &[Node]) -> Option<()> {
        if options.iter().all(|option| comments(option).is_empty()) {
            return options.iter().enumerate().try_for_each(|(at, option)| {
                self.text.extend((at > 0).then_some(" or "));
                self.value(option)
            });
        }
        self.block(["one of (", ")"], options.iter().map(|option| (String::new(), option)), false)
    }

    fn list(&mut self, List { prefix, rest }: &List) -> Option<()> {
        let items = prefix.iter().chain(rest.iter().filter(|rest| !rest.is_never()));
        let goes_on = rest.as_ref().is_some_and(|rest| !rest.is_never());
        if prefix.is_empty() && rest.is_none() {
            self.text += "list";
        } else if items.clone().all(|item| comments(item).is_empty()) {
            self.text.push('[');
            for (at, item) in items.enumerate() {
                self.text.extend((at > 0).then_some(", "));
                self.value(item)?;
            }
            self.text += if goes_on { ", ...]" } else { "]" };
        } else {
            self.block(["[", "]"], items.map(|item| (String::new(), item)), goes_on)?;
        }
        Some(())
    }

    fn object(&mut self, object: &Object) -> Option<()> {
        let Object { properties, required, others, .. } = object;
        if required.iter().any(|key| !properties.contains_key(key)) {
            return None;
        }
        let declared = properties.iter().map(|(key, node)| {
            let optional = if required.contains(key) { "" } else { " (optional)" };
            (format!("{}{optional}: ", Value::from(&**key)), node)
        });
        let others = match others {
            Others::Each(node) => Some(node),
            Others::Unstated if properties.is_empty() => Some(others.node()),
            Others::Unstated | Others::Forbidden => None,
        };
        let entries = declared.chain(others.map(|node| ("any key: ".into(), node)));
        self.block(["{", "}"], entries, others.is_some())
    }

    /// Writes an entry a line between brackets. `goes_on` says that the last one can repeat.
    fn block<'t>(
        &mut self,
        [open, close]: [&str; 2],
        entries: impl Iterator<Item = (String, &'t Node)>,
        goes_on: bool,
    ) -> Option<()> {
        self.text += open;
        self.depth += 1;
        for (at, (label, node)) in entries.enumerate() {
            self.text.extend((at > 0).then_some(","));
            self.entry(&label, node)?;
        }
        self.text.extend(goes_on.then_some(", ..."));
        self.depth -= 1;
        self.line(close);
        Some(())
    }
}

/// A node's description, then its rules.
fn comments(node: &Node) -> String {
    let (mut lines, mut rules) = (vec![node.description.clone()], words::rules(&node.rules));
    if let Type::Object(object) = &node.of
        && let Some(keys) = &object.keys
    {
        lines.extend((!keys.description.is_empty()).then(|| format!("Keys: {}", keys.description)));
        rules.extend(words::keys(keys));
    }
    lines.push(words::sentences(&rules));
    lines.join("\n").trim().into()
}
