//! How dates and times are written, for prompts and issues alike.

/// What each of these begins with, by which an issue is known to be with a value's form.
#[cfg(feature = "extract")]
pub const LEAD: &str = "written as ";
pub const DATE: &str = "written as YYYY-MM-DD";
pub const TIME: &str = "written as HH:MM:SS";
pub const TIME_WITH_OFFSET: &str = "written as HH:MM:SS, then Z or an offset as +HH:MM";
pub const DATE_TIME: &str = "written as YYYY-MM-DDTHH:MM:SS";
pub const INSTANT: &str = "written as YYYY-MM-DDTHH:MM:SS, then Z or an offset as +HH:MM";
pub const DURATION: &str = "written as an ISO 8601 duration, PnDTnHnMnS";

// JSON Schema has no `format` for a time without an offset.
pub const TIME_PATTERN: &str = r"^[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]+)?$";
pub const DATE_TIME_PATTERN: &str =
    r"^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]+)?$";

/// How a date or a time is written, given a schema's `format` or `pattern` for it.
pub(crate) fn form(rule: &str) -> Option<&'static str> {
    Some(match rule {
        "date" => DATE,
        "time" => TIME_WITH_OFFSET,
        "date-time" => INSTANT,
        "duration" => DURATION,
        TIME_PATTERN => TIME,
        DATE_TIME_PATTERN => DATE_TIME,
        _ => return None,
    })
}
