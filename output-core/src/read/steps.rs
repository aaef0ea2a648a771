//! What happens to a value around its reading: conversion, refines, defaults and `catch`.

use std::fmt::Display;

use super::{Absent, Reader, excerpt};
use crate::shape::{Field, Kinds, Rules, Shape};
use crate::{Issues, Output, RepairKind};

/// Where a value starts, for the issues that are found after it has been read.
#[derive(Clone, Copy)]
pub struct Start(usize);

impl Reader<'_> {
    /// Reads a `W` under `rules` and converts it. An error becomes an issue at that value.
    pub fn convert<W: Output, T, E: Display>(
        &mut self,
        rules: &Rules,
        convert: impl FnOnce(W) -> Result<T, E>,
    ) -> Option<T> {
        let start = self.start();
        let written = W::read(self, rules)?;
        self.converted(start, convert(written))
    }

    #[doc(hidden)]
    #[inline]
    pub fn start(&mut self) -> Start {
        Start(self.cursor.start().offset)
    }

    #[doc(hidden)]
    pub fn converted<T, E: Display>(&mut self, start: Start, result: Result<T, E>) -> Option<T> {
        result.map_err(|error| self.note_unconverted(start, error.to_string())).ok()
    }

    /// A parser's error seldom says what it was given, and the model needs to know.
    #[cold]
    fn note_unconverted(&mut self, start: Start, mut message: String) {
        let written =
            excerpt(self.cursor.text.get(start.0..self.cursor.at.offset).unwrap_or_default());
        let is_told = message.contains(", got ") || message.contains(&written);
        if !is_told && !written.starts_with(['{', '[']) {
            message = format!("{message}, got {written}");
        }
        self.note(start.0, message);
    }

    /// Notes the usual spelling of the string at `start`, so that `unique` sees two spellings as equal.
    #[cfg(any(feature = "chrono", feature = "jiff", feature = "url", feature = "uuid"))]
    pub(crate) fn spelled(&mut self, start: Start, value: &impl Display) {
        self.respelled(start.0, || super::scalar::quote(&value.to_string()));
    }

    /// Notes what a refine found, and says whether it found nothing.
    #[doc(hidden)]
    #[inline]
    pub fn refined(&mut self, start: Start, shape: &Shape, issues: Issues) -> bool {
        let passed = issues.is_empty();
        if !passed {
            self.note_all(start, shape, issues);
        }
        passed
    }

    #[cold]
    fn note_all(&mut self, start: Start, shape: &Shape, issues: Issues) {
        for mut issue in issues {
            issue.path.respell(shape);
            self.note_issue(start.0, issue);
        }
    }

    /// Whether the field takes its default: it is missing, or null where it can't be.
    #[doc(hidden)]
    pub fn defaults(&mut self, field: &Field) -> bool {
        if (self.absent.is_none() && self.cursor.peek() != b'n') || !field.has_default() {
            return false;
        } else if self.absent.take().is_some() {
            return true;
        }
        let start = self.cursor.start();
        let is_null = !(field.shape)().kinds().meets(Kinds::NULL) && self.cursor.word("null");
        if is_null {
            self.repaired(start.offset, RepairKind::NullForDefault);
        }
        is_null
    }

    /// Reads a field that has a `catch`. Malformed JSON is never caught.
    #[doc(hidden)]
    pub fn catch<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Option<T>,
        fallback: impl FnOnce() -> T,
    ) -> Option<T> {
        let (start, before) = (self.start(), self.notes.tally());
        let is_missing = self.absent.take_if(|absent| *absent == Absent::Required).is_some();
        let value = if is_missing { None } else { read(self) };
        if value.is_some() || self.cursor.broken {
            return value;
        }
        self.notes.truncate(before);
        self.repaired(start.0, RepairKind::Caught);
        // Whatever was written, every caught value is now the same.
        self.respelled(start.0, || r#""\u0000caught""#.into());
        Some(fallback())
    }

    /// Leaves a visited field unread.
    pub(crate) fn pass_over(&mut self, field: &Field) {
        if self.absent.is_none() && !field.flatten {
            self.cursor.skip();
        }
    }

    /// The kind of value that comes next.
    pub(crate) fn next_kind(&mut self) -> Kinds {
        Kinds::starting(self.cursor.peek())
    }
}
