//! An output as a value: its schema, its checks and the name that a model sees.

mod constructors;
mod reading;

use std::fmt;
use std::sync::Arc;

pub use reading::{Reading, Spelling};
use schemars::Schema;

use crate::dialect::{Allowance, Dialect, Lowered, Placement};
use crate::shape::{Kinds, Shape, ToolName};
use crate::{AsyncCheck, AsyncRefine, Captured, Issues, Kind, Limits, Plain, Reader, Verdict};

/// The name of a format whose type has none.
const DEFAULT_NAME: &str = "answer";

type Read<T> = dyn Fn(&mut Reader<'_>) -> Option<T> + Send + Sync;
type Refine<T> = dyn Fn(&T) -> Issues + Send + Sync;

/// An output as a value, for what is only known at run time. Cloning is cheap.
pub struct Format<T, K: Kind = Plain> {
    pub(crate) outline: Outline,
    read: Arc<Read<T>>,
    refines: Vec<Arc<Refine<T>>>,
    async_refines: Vec<AsyncRefine<'static, T>>,
    capture: Arc<dyn Fn(T) -> K::Result<T> + Send + Sync>,
}

/// The parts of a format that don't depend on its type.
#[derive(Clone)]
pub(crate) struct Outline {
    name: Arc<str>,
    pub schema: Arc<Schema>,
    pub shape: &'static Shape,
    kinds: Kinds,
    pub limits: Limits,
    /// Reads a value only for its issues.
    check: Arc<Read<()>>,
    /// The model was asked for the value inside a one-key object.
    pub wrapped: bool,
    /// It was asked for maps as lists of pairs.
    has_pairs: bool,
    /// It is a [`Format::range`], whose bounds list the options of a choice.
    is_range: bool,
    /// A mistake in a builder call that returns no `Result`.
    defect: Option<FormatError>,
}

/// Why a [`Format`] can't be made or used.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FormatError(pub(crate) String);

impl fmt::Display for FormatError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for FormatError {}

impl<T: 'static> Format<T> {
    pub(crate) fn new(
        schema: Schema,
        shape: &'static Shape,
        read: impl Fn(&mut Reader<'_>) -> Option<T> + Send + Sync + 'static,
    ) -> Self {
        let (name, schema, kinds) = (DEFAULT_NAME.into(), schema.into(), shape.kinds());
        let read = Arc::new(read);
        let own = read.clone();
        let outline = Outline {
            check: Arc::new(move |reader| own(reader).map(drop)),
            name,
            schema,
            shape,
            kinds,
            limits: Limits::default(),
            wrapped: false,
            has_pairs: false,
            is_range: false,
            defect: None,
        };
        Self {
            outline,
            read,
            refines: Vec::new(),
            async_refines: Vec::new(),
            capture: Arc::new(|value| value),
        }
    }

    pub(crate) fn taking(mut self, kinds: Kinds) -> Self {
        self.outline.kinds = kinds;
        self
    }

    /// Makes the result text, and the format a terminal only.
    pub fn capture(
        self,
        capture: impl Fn(T) -> String + Send + Sync + 'static,
    ) -> Format<T, Captured> {
        self.with_capture(capture)
    }
}

impl<T, K: Kind> Format<T, K> {
    /// Adds a check on the whole value. It runs after the type's own, and leaves the schema as it is.
    #[must_use]
    pub fn refine<V: Verdict>(mut self, refine: impl Fn(&T) -> V + Send + Sync + 'static) -> Self {
        self.refines.push(Arc::new(move |value| refine(value).into_issues()));
        self
    }

    /// Adds an async check, which sees what the model saw: `async |value: &T, transcript: &Transcript| ...`.
    ///
    /// It runs in an agent, after every other check has passed.
    #[must_use]
    pub fn refine_async<F>(mut self, refine: F) -> Self
    where
        T: Send + Sync + 'static,
        F: for<'a> AsyncCheck<'a, T> + Clone + Send + Sync + 'static,
    {
        self.async_refines.push(AsyncRefine::new(refine));
        self
    }

    #[doc(hidden)]
    pub fn async_refines(&self) -> &[AsyncRefine<'static, T>] {
        &self.async_refines
    }

    /// Sets the name that the model sees. An illegal one fails [`check`](Self::check).
    #[must_use]
    pub fn name(mut self, name: impl AsRef<str>) -> Self {
        let name = name.as_ref();
        if let Some(error) = ToolName::nearest(name).error(name) {
            self.outline.defect =
                Some(FormatError(format!("{name:?} is not a legal tool name; {error}")));
        }
        self.outline.name = name.into();
        self
    }

    /// Sets the limits on a reply's size and nesting.
    #[must_use]
    pub fn limits(mut self, limits: Limits) -> Self {
        self.outline.limits = limits;
        self
    }

    /// Says whether the format can be used. An agent with one that can't fails before any request.
    ///
    /// # Errors
    /// Its range is empty, its name is illegal, or its type has a mistake that the derive can't see.
    pub fn check(&self) -> Result<(), FormatError> {
        self.outline.defect.clone().map_or(Ok(()), Err)
    }

    /// The name of its tool, or of its response format.
    pub fn tool_name(&self) -> &str {
        &self.outline.name
    }

    /// The limits on a reply.
    #[doc(hidden)]
    pub fn reply_limits(&self) -> Limits {
        self.outline.limits
    }

    /// The JSON Schema of what the model must write.
    pub fn schema(&self) -> &Schema {
        &self.outline.schema
    }

    /// What a provider with this dialect is sent for an answer. Print it to see who enforces each rule.
    pub fn lower(&self, dialect: Dialect) -> Lowered {
        self.lower_within(dialect, Placement::Answer, &mut Allowance::default())
    }

    /// The same for a terminal, or for a tool that takes this format.
    pub fn lower_as_tool(&self, dialect: Dialect) -> Lowered {
        self.lower_within(dialect, Placement::Tool, &mut Allowance::default())
    }

    /// Lowers one of a request's schemas, which all share one `allowance`.
    #[doc(hidden)]
    pub fn lower_within(
        &self,
        dialect: Dialect,
        placement: Placement,
        allowance: &mut Allowance,
    ) -> Lowered {
        dialect.lower_choice(self.schema(), self.outline.is_range, placement, allowance)
    }

    /// This format, reading replies in the form that `lowered` asks for.
    #[must_use]
    #[doc(hidden)]
    pub fn for_wire(&self, lowered: &Lowered) -> Self {
        let mut format = self.clone();
        format.outline.wrapped = lowered.wrapped;
        format.outline.has_pairs = lowered.has_pairs;
        format
    }

    /// This format, whose result is the value itself.
    #[doc(hidden)]
    pub fn without_capture(&self) -> Format<T>
    where
        T: 'static,
    {
        self.clone().with_capture(|value| value)
    }

    /// The result of an agent that ends on `value`: the value, or its captured text.
    #[doc(hidden)]
    pub fn result(&self, value: T) -> K::Result<T> {
        (self.capture)(value)
    }

    fn with_capture<To: Kind>(
        self,
        capture: impl Fn(T) -> To::Result<T> + Send + Sync + 'static,
    ) -> Format<T, To> {
        Format {
            outline: self.outline,
            read: self.read,
            refines: self.refines,
            async_refines: self.async_refines,
            capture: Arc::new(capture),
        }
    }
}

impl<T, K: Kind> Clone for Format<T, K> {
    fn clone(&self) -> Self {
        let Self { outline, read, refines, async_refines, capture } = self;
        Self {
            outline: outline.clone(),
            read: read.clone(),
            refines: refines.clone(),
            async_refines: async_refines.clone(),
            capture: capture.clone(),
        }
    }
}

impl<T, K: Kind> fmt::Debug for Format<T, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Format")
            .field("name", &self.outline.name)
            .field("schema", self.schema())
            .finish_non_exhaustive()
    }
}
