//! Reads any JSON beside a schema's tree, with the repairs that a derived type gets.
//!
//! It only puts the value in the schema's form, and leaves what it can't repair as it was written.
//! A validator judges the result.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Number, Value};

use super::cursor::Mark;
use super::map::Step;
use super::number::may_be_thousands;
use super::{Checkpoint, Reader};
use crate::schema::{List, Node, Object, Others, Tree, Type};
use crate::shape::{Integer, Kinds, Rules, Shape};
use crate::{Output, RepairKind};

/// The integers that a `Value` holds.
const STORABLE: Integer = Integer { min: i64::MIN as i128, max: u64::MAX as u128, nonzero: false };

/// How much a reading may change. Each level includes those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Leniency {
    /// It takes back the forms that a dialect asks for: pairs, numbered keys and `3.0`.
    Forms,
    /// It takes null for absence, where a key can't be null.
    Absence,
    /// It repairs letter case, and JSON inside a string.
    Slips,
    /// It takes null for absence even where a key can be null, if a rule tells the two apart.
    NullableAbsence,
}

/// How a value fits a node, best first. It ranks a union's options.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    #[default]
    Exact,
    /// It has a key that is allowed, but not declared.
    Loose,
    WrongInside,
    WrongKeys,
    WrongTag,
    WrongKind,
}

struct Guide<'t> {
    tree: &'t Tree,
    leniency: Leniency,
    /// Whether an empty list is a map with no pairs.
    asked_for_pairs: bool,
    /// How well the value that is being read has fitted so far.
    fit: Fit,
    /// Set while a union's option is only being tried. A trial skips inner unions that are already
    /// chosen, and adds up their repairs here.
    trial: Option<usize>,
    /// The option for each offset and union. Without it,
    /// each level of a recursive union would multiply the work.
    chosen: HashMap<(usize, *const Node), Choice<'t>>,
}

#[derive(Clone, Copy)]
struct Choice<'t> {
    /// `None` if equally good options would give different values.
    option: Option<&'t Node>,
    /// How it fits, and with how many repairs.
    cost: (Fit, usize),
    end: Mark,
}

impl Reader<'_> {
    /// Reads the value at `start` again, in place of its last reading, this time beside `tree`.
    pub(crate) fn guided(
        &mut self,
        start: &Checkpoint,
        tree: &Tree,
        leniency: Leniency,
    ) -> Option<Value> {
        self.restore(start);
        let (asked_for_pairs, (fit, trial, chosen)) = (self.asked_for_pairs, Default::default());
        Guide { tree, leniency, asked_for_pairs, fit, trial, chosen }.value(self, &tree.root)
    }

    /// Keeps the reading only if it finds nothing wrong.
    fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let (start, mut value) = (self.checkpoint(), None);
        if !self.passes(|reader| value = read(reader)) || value.is_none() {
            self.restore(&start);
            return None;
        }
        value
    }

    fn is_at_thousands(&mut self) -> bool {
        let start = self.cursor.start();
        let number = self.cursor.number();
        self.cursor.seek(start);
        number.is_some_and(may_be_thousands)
    }

    /// Whether the next value, which stays unread, passes `test`.
    fn is_next(&mut self, test: impl FnOnce(&Value) -> bool) -> bool {
        let start = self.checkpoint();
        let passes = as_written(self).is_some_and(|value| test(&value));
        self.restore(&start);
        passes
    }
}

fn as_written(reader: &mut Reader<'_>) -> Option<Value> {
    Value::read(reader, &Rules::NONE)
}

impl<'t> Guide<'t> {
    fn value(&mut self, reader: &mut Reader<'_>, node: &'t Node) -> Option<Value> {
        let options = self.tree.options(node);
        if let [only] = options[..] {
            return self.option(reader, only);
        }
        let place = (reader.cursor.start().offset, std::ptr::from_ref(node));
        let choice = self.chosen.get(&place).copied().or_else(|| self.choose(reader, &options));
        self.chosen.extend(choice.map(|choice| (place, choice)));
        match (choice, &mut self.trial) {
            (Some(Choice { cost, end, .. }), Some(repairs))
                if reader.next_kind().meets(Kinds::LIST | Kinds::OBJECT) =>
            {
                (self.fit, *repairs) = (self.fit.max(cost.0), *repairs + cost.1);
                reader.cursor.seek(end);
                // A trial's value is thrown away, so any will do.
                Some(Map::new().into())
            }
            (Some(Choice { option: Some(option), .. }), _) => self.option(reader, option),
            _ => self.unfit(reader, Fit::WrongKind),
        }
    }

    /// The option that fits best with the fewest repairs, unless another would read it differently.
    fn choose(&mut self, reader: &mut Reader<'_>, options: &[&'t Node]) -> Option<Choice<'t>> {
        let (start, outer) = (reader.checkpoint(), (self.fit, self.trial));
        let mut read = |option, trial| {
            (self.fit, self.trial) = (Fit::Exact, trial);
            let value = self.option(reader, option);
            let repairs = reader.notes.repairs.count - start.tally.repairs;
            let cost = (self.fit, repairs + self.trial.unwrap_or(0));
            let choice = Choice { option: Some(option), cost, end: reader.cursor.start() };
            reader.restore(&start);
            (self.fit, self.trial) = outer;
            (choice, value)
        };
        let mut tried = Vec::new();
        for &option in options {
            match read(option, Some(0)).0 {
                perfect @ Choice { cost: (Fit::Exact, 0), .. } => return Some(perfect),
                choice => tried.push(choice),
            }
        }
        let best = *tried.iter().min_by_key(|choice| choice.cost)?;
        tried.retain(|rival| {
            rival.cost == best.cost && best.cost.0 <= Fit::Loose && best.cost.1 > 0
        });
        let mut values = tried.iter().filter_map(|rival| read(rival.option?, None).1);
        let is_contested = tried.len() > 1
            && values.next().is_some_and(|first| values.any(|other| other != first));
        Some(Choice { option: best.option.filter(|_| !is_contested), ..best })
    }

    fn option(&mut self, reader: &mut Reader<'_>, node: &'t Node) -> Option<Value> {
        let (start, kind) = (reader.cursor.start().offset, reader.next_kind());
        match (&node.of, kind) {
            (Type::List(list), Kinds::LIST) => self.list(reader, list),
            (Type::List(list), Kinds::OBJECT)
                if !list.prefix.is_empty() && reader.is_next(is_numbered) =>
            {
                reader.repaired(start, RepairKind::NumberedKeys);
                let item = |key: &str| Some(list.at(key.parse().ok()?));
                let mut items = self.entries(reader, None, &|key, _| item(key))?;
                (0..items.len()).map(|at| items.swap_remove(&at.to_string())).collect()
            }
            (Type::Object(object), Kinds::OBJECT) => self.object(reader, node, object),
            (Type::Object(object), Kinds::LIST)
                if object.is_map && reader.is_next(|list| self.is_pairs(list)) =>
            {
                self.object(reader, node, object)
            }
            (Type::List(_) | Type::Object(_), Kinds::STRING)
                if self.leniency >= Leniency::Slips && !node.implied =>
            {
                self.unquoted(reader, node).or_else(|| self.unfit(reader, Fit::WrongKind))
            }
            // A validator would take it for the integer, so the issue is noted here.
            (Type::Integer, Kinds::NUMBER) if reader.is_at_thousands() => {
                self.fit = self.fit.max(Fit::WrongInside);
                reader.integer(&STORABLE, &Rules::NONE).and(None)
            }
            (Type::Integer, Kinds::NUMBER) => {
                let whole = reader.attempt(|reader| reader.integer(&STORABLE, &Rules::NONE));
                match whole.and_then(Number::from_i128) {
                    Some(whole) => Some(self.among_choices(whole.into(), node)),
                    None => self.unfit(reader, Fit::WrongInside),
                }
            }
            (Type::String, Kinds::STRING) if let Some(choices) = &node.choices => {
                let mut text = as_written(reader)?;
                let names = choices.iter().filter_map(Value::as_str).enumerate();
                if self.leniency >= Leniency::Slips
                    && let Some(index) = reader.find_name(start, text.as_str()?, names)
                {
                    text = choices[index].clone();
                }
                Some(self.among_choices(text, node))
            }
            (_, Kinds::NULL) if node.nullable => as_written(reader),
            (of, _) if of.kinds().meets(kind) => {
                Some(self.among_choices(as_written(reader)?, node))
            }
            _ => self.unfit(reader, Fit::WrongKind),
        }
    }

    /// Reads a value that does not fit, for the validator to report.
    fn unfit(&mut self, reader: &mut Reader<'_>, fit: Fit) -> Option<Value> {
        self.fit = self.fit.max(fit);
        as_written(reader)
    }

    fn among_choices(&mut self, value: Value, node: &Node) -> Value {
        if let Some(choices) = node.choices.as_ref().filter(|choices| !choices.contains(&value)) {
            self.fit =
                self.fit.max(if choices.len() == 1 { Fit::WrongTag } else { Fit::WrongInside });
        }
        value
    }

    /// Reads an item, a key or a key's value. Only a wrong tag makes the outer value's fit worse
    /// than `WrongInside`.
    fn inside(&mut self, reader: &mut Reader<'_>, node: &'t Node) -> Option<Value> {
        let outer = std::mem::take(&mut self.fit);
        let value = self.value(reader, node);
        let is_tag =
            self.fit == Fit::WrongTag && value.as_ref().is_some_and(|tag| !tag.is_object());
        self.fit = outer.max(if is_tag { Fit::WrongTag } else { self.fit.min(Fit::WrongInside) });
        value
    }

    fn unquoted(&mut self, reader: &mut Reader<'_>, node: &'t Node) -> Option<Value> {
        // Offsets inside the string are its own.
        let mut guide = Self { chosen: HashMap::new(), fit: Fit::Exact, trial: None, ..*self };
        let value = reader.attempt(|reader| {
            let mut value = None;
            let takes = Kinds::LIST | Kinds::OBJECT;
            reader.unquote(takes, &takes, &mut |inner| value = guide.option(inner, node));
            value.filter(|_| guide.fit != Fit::WrongKind)
        })?;
        self.fit = self.fit.max(guide.fit);
        Some(value)
    }

    fn list(&mut self, reader: &mut Reader<'_>, list: &'t List) -> Option<Value> {
        let mut items = Vec::new();
        let mut item = |reader: &mut Reader<'_>| {
            items.push(self.inside(reader, list.at(items.len()))?);
            Some(true)
        };
        reader.passes(|reader| reader.items(&Rules::NONE, &mut item)).then_some(items.into())
    }

    fn object(
        &mut self,
        reader: &mut Reader<'_>,
        node: &Node,
        object: &'t Object,
    ) -> Option<Value> {
        let (tree, leniency) = (self.tree, self.leniency);
        let is_absent = |key: &str| {
            object.properties.get(key).is_some_and(|property| {
                (leniency >= Leniency::Absence && !tree.kinds(property).meets(Kinds::NULL))
                    || (leniency == Leniency::NullableAbsence
                        && node.rules.iter().any(|rule| rule.tells_null_from_absent(key)))
            })
        };
        let keys = object.keys.as_ref().filter(|_| object.is_map);
        let entries = self.entries(reader, keys, &|key, is_null| {
            (!is_null || object.required.contains(key) || !is_absent(key)).then(|| object.at(key))
        })?;
        let is_given =
            |key: &String| entries.get(key).is_some_and(|v| !v.is_null() || !is_absent(key));
        let has_others = entries.keys().any(|key| !object.properties.contains_key(key));
        self.fit = self.fit.max(match object.others {
            _ if !object.required.iter().all(is_given) => Fit::WrongKeys,
            Others::Forbidden if has_others => Fit::WrongKeys,
            Others::Unstated if has_others => Fit::Loose,
            _ => Fit::Exact,
        });
        Some(entries.into())
    }

    /// Reads an object or a list of pairs. `node_at` gets each key and whether its value is null,
    /// and gives no node if that null stands for the key's absence.
    fn entries(
        &mut self,
        reader: &mut Reader<'_>,
        keys: Option<&'t Node>,
        node_at: &dyn Fn(&str, bool) -> Option<&'t Node>,
    ) -> Option<Map<String, Value>> {
        let (mut entries, mut absent) = (Map::new(), HashSet::new());
        let (mut key, mut value) = (String::new(), None);
        let mut entry = |reader: &mut Reader<'_>, step| {
            match step {
                Step::Key => {
                    let read = match keys {
                        Some(keys) => self.inside(reader, keys),
                        None => as_written(reader),
                    };
                    key = read.as_ref().and_then(Value::as_str).unwrap_or_default().into();
                }
                Step::Value => match node_at(&key, reader.next_kind() == Kinds::NULL) {
                    Some(node) => value = self.inside(reader, node),
                    None => {
                        let start = reader.cursor.start().offset;
                        reader.repaired(start, RepairKind::NullForDefault);
                        absent.insert(key.clone());
                        value = as_written(reader);
                    }
                },
                Step::Insert => {
                    let value = value.take().unwrap_or_default();
                    return entries.insert(std::mem::take(&mut key), value).is_none();
                }
            }
            true
        };
        let passed =
            reader.passes(|reader| reader.entries(&Shape::String, &Rules::NONE, &mut entry));
        entries.retain(|key, _| !absent.contains(key));
        passed.then_some(entries)
    }

    fn is_pairs(&self, list: &Value) -> bool {
        let is_pair = |pair: &Value| {
            let has_two_keys = pair.as_object().is_some_and(|pair| pair.len() == 2);
            has_two_keys && pair["key"].is_string() && pair.get("value").is_some()
        };
        let pairs = list.as_array().filter(|pairs| self.asked_for_pairs || !pairs.is_empty());
        pairs.is_some_and(|pairs| pairs.iter().all(is_pair))
    }
}

fn is_numbered(object: &Value) -> bool {
    let len = object.as_object().map_or(0, Map::len);
    len > 0 && (0..len).all(|at| object.get(at.to_string()).is_some())
}
