use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};

/// What an input or a tool's result holds: a list of [parts](Self::parts). Any string converts into one.
///
/// It derefs to its text.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Content {
    /// The text of all its parts, as one string.
    pub text: String,
    /// Each image, after the offset in `text` at which it stands.
    pub(crate) images: Vec<(usize, Image)>,
}

/// One part of a [`Content`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ContentPart<'a> {
    /// Text, which is never empty.
    Text(&'a str),
    /// A picture.
    Image(&'a Image),
}

impl Content {
    /// Its parts, in order.
    pub fn parts(&self) -> impl Iterator<Item = ContentPart<'_>> {
        let mut start = 0;
        let images = self.images.iter().map(|(at, image)| (*at, Some(image)));
        images.chain([(usize::MAX, None)]).flat_map(move |(at, image)| {
            let end = self.text.floor_char_boundary(at).max(start);
            let text = &self.text[std::mem::replace(&mut start, end)..end];
            let text = (!text.is_empty()).then_some(ContentPart::Text(text));
            text.into_iter().chain(image.map(ContentPart::Image))
        })
    }

    /// Its images, in order.
    pub fn images(&self) -> impl ExactSizeIterator<Item = &Image> {
        self.images.iter().map(|(_, image)| image)
    }

    /// Adds a part at the end.
    pub fn push(&mut self, part: ContentPart<'_>) {
        match part {
            ContentPart::Text(text) => self.text.push_str(text),
            ContentPart::Image(image) => self.images.push((self.text.len(), image.clone())),
        }
    }
}

impl<'a> FromIterator<ContentPart<'a>> for Content {
    fn from_iter<I: IntoIterator<Item = ContentPart<'a>>>(parts: I) -> Self {
        let mut content = Self::default();
        parts.into_iter().for_each(|part| content.push(part));
        content
    }
}

impl From<String> for Content {
    fn from(text: String) -> Self {
        Self { text, images: Vec::new() }
    }
}

impl From<&str> for Content {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<&&str> for Content {
    fn from(text: &&str) -> Self {
        (*text).into()
    }
}

impl From<&String> for Content {
    fn from(text: &String) -> Self {
        text.clone().into()
    }
}

impl Deref for Content {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl fmt::Display for Content {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

impl PartialEq<&str> for Content {
    fn eq(&self, text: &&str) -> bool {
        self.images.is_empty() && self.text == *text
    }
}

/// A picture for the model to look at. Cloning is cheap.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Image {
    /// Such as `image/png`.
    pub media_type: String,
    /// The file, in base64.
    pub base64: Arc<str>,
}

impl Image {
    /// The bytes of an image file, with its media type, such as `image/png`.
    pub fn new(media_type: impl Into<String>, file: impl AsRef<[u8]>) -> Self {
        Self { media_type: media_type.into(), base64: BASE64_STANDARD.encode(file).into() }
    }
}
