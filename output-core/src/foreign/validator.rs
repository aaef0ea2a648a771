//! How jsonschema is set up.

use jsonschema::{ValidationOptions, formats};

pub(super) fn options() -> ValidationOptions<'static> {
    // Under a draft from before one of these formats, jsonschema would pass any string as it.
    jsonschema::options()
        .offline()
        .should_validate_formats(true)
        .with_format("duration", formats::is_valid_duration)
        .with_format("idn-hostname", formats::is_valid_idn_hostname)
        .with_format("iri", formats::is_valid_iri)
        .with_format("iri-reference", formats::is_valid_iri_reference)
        .with_format("json-pointer", formats::is_valid_json_pointer)
        .with_format("relative-json-pointer", formats::is_valid_relative_json_pointer)
        .with_format("uri-reference", formats::is_valid_uri_reference)
        .with_format("uri-template", formats::is_valid_uri_template)
        .with_format("uuid", formats::is_valid_uuid)
}
