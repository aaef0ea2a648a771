use output_core::{Kind, Limits};

use super::{Config, Ending, prompts};
use crate::provider::Signature;

/// What starts each of an agent's requests. It is made once, so a provider's cache of it holds.
pub(super) struct Prefix {
    pub system: String,
    pub format: Option<Signature>,
    pub limits: Limits,
}

impl Prefix {
    pub fn new<T, K: Kind>(config: &Config, ending: &Ending<T, K>) -> Result<Self, String> {
        if config
            .settings
            .temperature
            .is_some_and(|temperature| !(0.0..f64::INFINITY).contains(&temperature))
        {
            return Err("the temperature must be a number of at least 0".into());
        }
        let mut prefix =
            Self { system: config.system.clone(), format: None, limits: Limits::default() };
        let Ending::Answer(format) = ending else { return Ok(prefix) };
        format.check().map_err(|error| error.to_string())?;
        let capabilities = config.model.provider.capabilities();
        if !capabilities.shows_schema {
            prompts::append_schema(&mut prefix.system, format.schema());
        }
        let description =
            format.schema().get("description").and_then(|text| text.as_str()).unwrap_or_default();
        let schema = capabilities.dialect.lower(format.schema());
        prefix.limits = format.reply_limits();
        prefix.format = Some(Signature {
            name: format.tool_name().into(),
            description: description.into(),
            strict: true,
            schema: serde_json::value::to_raw_value(&schema).map_err(|error| error.to_string())?,
        });
        Ok(prefix)
    }
}
