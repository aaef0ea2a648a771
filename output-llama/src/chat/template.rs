//! A model's own Jinja chat template, rendered as Python's transformers renders it.

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, Error, ErrorKind, context};
use serde::Serialize;

use super::thinking::{AFTER_THINKING, THINK_END, THINK_START};

const NAME: &str = "chat template";
/// A template comes from the model file, and must not be able to loop for ever.
const FUEL: u64 = 50_000_000;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    System,
    User,
    Assistant,
}

#[derive(Serialize)]
pub struct Turn {
    pub role: Role,
    pub content: String,
}

pub struct Template {
    jinja: Environment<'static>,
    takes_system: bool,
    /// Whether it is a reasoning model's.
    pub knows_thinking: bool,
}

impl Template {
    pub fn new(source: &str, [bos, eos]: [String; 2]) -> Result<Self, Error> {
        let mut jinja = Environment::new();
        jinja.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
        jinja.set_fuel(Some(FUEL));
        jinja.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
        jinja.add_function("raise_exception", raise_exception);
        jinja.add_function("strftime_now", strftime_now);
        jinja.add_global("bos_token", bos);
        jinja.add_global("eos_token", eos);
        jinja.add_template_owned(NAME, without_generation_tags(source))?;

        let knows_thinking = source.contains(THINK_START) || source.contains(THINK_END);
        let mut template = Self { jinja, takes_system: true, knows_thinking };
        let probe = || vec![Turn { role: Role::User, content: "Hello".into() }];
        // A template with no system role either raises or leaves the message out.
        template.takes_system = template
            .render("a-probe".into(), probe(), false)
            .is_ok_and(|text| text.contains("a-probe"));
        template.render(String::new(), probe(), false)?;
        Ok(template)
    }

    /// The conversation, up to where the model's reply begins, or its thinking.
    pub fn render(
        &self,
        system: String,
        mut turns: Vec<Turn>,
        thinks: bool,
    ) -> Result<String, Error> {
        match turns.first_mut() {
            _ if system.is_empty() => {}
            _ if self.takes_system => turns.insert(0, Turn { role: Role::System, content: system }),
            Some(Turn { role: Role::User, content }) => *content = format!("{system}\n\n{content}"),
            _ => turns.insert(0, Turn { role: Role::User, content: system }),
        }
        let variables = context! { messages => Serde(&turns), add_generation_prompt => true, enable_thinking => thinks };
        let mut text = self.jinja.get_template(NAME)?.render(variables)?;
        // Some templates open a thinking block whatever they are told, and some leave that to the model.
        match (text.trim_end().ends_with(THINK_START), thinks) {
            (true, false) => text.extend([THINK_END, AFTER_THINKING]),
            (false, true) => text.extend([THINK_START, "\n"]),
            _ => {}
        }
        Ok(text)
    }
}

/// `{% generation %}` marks text for training and changes no output, but only transformers knows it.
fn without_generation_tags(source: &str) -> String {
    let mut source = source.to_owned();
    for open in ["{% ", "{%- "] {
        for (tag, plain) in [("generation ", "if true "), ("endgeneration ", "endif ")] {
            source = source.replace(&format!("{open}{tag}"), &format!("{open}{plain}"));
        }
    }
    source
}

fn raise_exception(message: String) -> Result<String, Error> {
    Err(Error::new(ErrorKind::InvalidOperation, message))
}

fn strftime_now(format: &str) -> Result<String, Error> {
    jiff::fmt::strtime::format(format, &jiff::ZonedDateTime::now())
        .or_else(|error| raise_exception(error.to_string()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn render(source: &str, user: &str) -> Result<String, Error> {
        let turns = vec![Turn { role: Role::User, content: user.into() }];
        Template::new(source, ["<s>".into(), "</s>".into()])?.render(
            "Be brief.".into(),
            turns,
            false,
        )
    }

    #[test]
    fn renders_as_python_does() {
        let source = "{{ bos_token }}{% for m in messages %}\n  {%- generation %}\n\
            {{ m['role'].upper() }}:{{ m.content.split('|')[-1].strip() }}{% endgeneration %}{% endfor %}{{ eos_token }}";
        assert_eq!(render(source, "a | <b> ").unwrap(), "<s>SYSTEM:Be brief.USER:<b></s>");
    }

    #[test]
    fn a_thinking_block_left_open_is_closed() {
        assert_eq!(render("Reply: <think>", "").unwrap(), "Reply: <think></think>\n\n");
    }

    #[test]
    fn thinking_begins_in_one_open_block() {
        for source in
            ["<think>{{ '\n' }}", "{% if not enable_thinking %}<think></think>{% endif %}"]
        {
            let template = Template::new(source, Default::default()).unwrap();
            assert_eq!(template.render(String::new(), Vec::new(), true).unwrap(), "<think>\n");
        }
    }

    #[test]
    fn knows_the_date() {
        let year: i16 = render("{{ strftime_now('%Y') }}", "").unwrap().parse().unwrap();
        assert!(year >= 2025);
    }

    #[test]
    fn a_system_prompt_that_is_refused_or_ignored_joins_the_first_message() {
        for otherwise in ["{{ raise_exception('no system role') }}", ""] {
            let source = "{% for m in messages %}{% if m.role == 'user' %}[{{ m.content }}]{% else %}?{% endif %}{% endfor %}";
            assert_eq!(render(&source.replace('?', otherwise), "Hi").unwrap(), "[Be brief.\n\nHi]");
        }
    }

    #[test]
    fn an_exception_keeps_its_message() {
        let error = render("{{ raise_exception('roles must alternate') }}", "").unwrap_err();
        assert!(error.to_string().contains("roles must alternate"));
    }
}
