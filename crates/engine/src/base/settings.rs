//! The schema from which the command line, C and Python take the names, defaults, help and checks of their options.
//!
//! A struct derives [`Settings`], and marks each field that is an option with `#[setting]`. The option has the field's
//! name in kebab case, and the first paragraph of its doc comment as help. Its type is a [`Value`].
//!
//! | In `#[setting(…)]` | Meaning |
//! |---|---|
//! | `flatten` | The field is a struct of settings, whose options become this struct's |
//! | `parse = f` | Reads the value with `f(&str)`, in place of [`Value::parse`] |
//! | Any other name | Calls that method of [`Setting`], as in `value = "FILE"` or `required` |
//!
//! An enum derives [`Value`]. A variant may have another spelling, as in `#[setting(alias = "sea")]`.

use super::error::{Error, Result};
pub use hindcause_derive::{Settings, Value};
use std::ffi::OsStr;
use std::path::PathBuf;

/// A struct whose fields can be set by name.
pub trait Settings: Sized + 'static {
    /// Its options, in the order of its fields.
    fn schema() -> Vec<Setting<Self>>;

    /// The option of this name.
    fn setting(name: &str) -> Option<Setting<Self>> {
        Self::schema().into_iter().find(|setting| setting.about.name == name)
    }

    /// Sets an option as on the command line: `--latent-lags 2` is `"latent-lags"` and `"2"`. A switch takes `true` or
    /// `false`, and an option that takes a list adds to it. After an error the settings are as they were.
    fn set(&mut self, name: &str, text: &str) -> Result<()>
    where
        Self: Clone,
    {
        let setting = Self::setting(name).ok_or_else(|| Error::Input(format!("there is no setting {name:?}")))?;
        let items = if setting.about.count == Count::List { Vec::from_iter(text.split(',')) } else { vec![text] };
        let mut changed = self.clone();
        for item in items {
            let refusal = |cause| Error::Input(format!("{name} cannot be {text:?}: {cause}"));
            setting.apply(&mut changed, item.as_ref()).map_err(refusal)?;
        }
        *self = changed;
        Ok(())
    }
}

/// What the values of an option look like.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Kind {
    /// True or false. On the command line it takes no value.
    Switch,
    /// A whole number from 0 on.
    Whole,
    /// Any number.
    Number,
    /// Text, which may have a syntax of its own.
    #[default]
    Text,
    /// The path of a file.
    Path,
    /// One of these words.
    Choice(&'static [Choice]),
}

/// One variant of an enum.
#[derive(Debug, PartialEq)]
pub struct Choice {
    /// How it is spelled.
    pub name: &'static str,
    /// What it means.
    pub help: &'static str,
    /// Other spellings.
    pub aliases: &'static [&'static str],
}

impl Choice {
    /// Where the choice of this name is among `choices`.
    pub fn position(choices: &[Choice], text: &OsStr) -> Result<usize> {
        let is_meant = |choice: &Choice| choice.name == text || choice.aliases.iter().any(|&alias| alias == text);
        let names = || Vec::from_iter(choices.iter().map(|choice| choice.name)).join(", ");
        choices.iter().position(is_meant).ok_or_else(|| Error::Input(format!("expected one of {}", names())))
    }
}

/// How many values an option takes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Count {
    /// One.
    #[default]
    One,
    /// Several, separated by commas or given by repeating the option.
    List,
    /// One each time that the option is given, so a value may contain commas.
    Repeated,
    /// On the command line, all the words that follow the option.
    Following,
}

/// What an interface shows of an option.
#[derive(Clone, Copy, Debug, Default)]
pub struct About {
    /// In kebab case.
    pub name: &'static str,
    /// Another name on the command line.
    pub alias: Option<&'static str>,
    /// One or more sentences, without the final full stop.
    pub help: &'static str,
    /// The section of the help that it belongs to.
    pub heading: Option<&'static str>,
    /// What stands for its value in the help.
    pub value: Option<&'static str>,
    /// What its values look like.
    pub kind: Kind,
    /// How many it takes.
    pub count: Count,
    /// Its default in words, where that is not a fixed value.
    pub default: Option<&'static str>,
    /// Whether it has no default.
    pub is_required: bool,
    /// Whether a value may start with a minus sign.
    pub is_signed: bool,
    /// Another option without which it means nothing.
    pub requires: Option<&'static str>,
}

type Apply<T> = Box<dyn Fn(&mut T, &OsStr) -> Result<()>>;
type Show<T> = Box<dyn Fn(&mut T) -> Option<String>>;

/// One option of the settings `T`.
pub struct Setting<T> {
    /// Its name, help and kind.
    pub about: About,
    apply: Apply<T>,
    show: Show<T>,
}

impl<T: 'static> Setting<T> {
    /// For a field whose type knows how to read itself.
    pub fn new<V: Value + 'static>(name: &'static str, help: &'static str, field: fn(&mut T) -> &mut V) -> Self {
        Setting {
            about: About { name, help, kind: V::KIND, count: V::COUNT, ..About::default() },
            apply: Box::new(move |settings, text| field(settings).update(text)),
            show: Box::new(move |settings| field(settings).shown()),
        }
    }

    /// For a field that takes what `parse` reads.
    pub fn parsed<F: Holds<V> + 'static, V: 'static>(
        name: &'static str,
        help: &'static str,
        field: fn(&mut T) -> &mut F,
        parse: fn(&str) -> Result<V>,
    ) -> Self {
        Setting {
            about: About { name, help, ..About::default() },
            apply: Box::new(move |settings, text| parse(as_text(text)?).map(|value| field(settings).put(value))),
            show: Box::new(|_| None),
        }
    }

    /// The options of a struct within `T`.
    pub fn nested<S: Settings>(field: fn(&mut T) -> &mut S) -> impl Iterator<Item = Self> {
        S::schema().into_iter().map(move |Setting { about, apply, show }| Setting {
            about,
            apply: Box::new(move |settings, text| apply(field(settings), text)),
            show: Box::new(move |settings| show(field(settings))),
        })
    }

    /// Sets the option to one value, or adds one to its list. The error says only what was expected.
    pub fn apply(&self, settings: &mut T, text: &OsStr) -> Result<()> {
        (self.apply)(settings, text)
    }

    /// The default as the help gives it, for an option that has one worth showing.
    pub fn shown_default(&self) -> Option<String>
    where
        T: Default,
    {
        let fixed = || (self.show)(&mut T::default()).filter(|_| !self.about.is_required);
        self.about.default.map(str::to_owned).or_else(fixed)
    }

    fn with(mut self, change: impl FnOnce(&mut About)) -> Self {
        change(&mut self.about);
        self
    }

    /// Gives it another name than its field's.
    pub fn name(self, name: &'static str) -> Self {
        self.with(|about| about.name = name)
    }

    /// Sets [`About::alias`].
    pub fn alias(self, alias: &'static str) -> Self {
        self.with(|about| about.alias = Some(alias))
    }

    /// Sets [`About::heading`].
    pub fn heading(self, heading: &'static str) -> Self {
        self.with(|about| about.heading = Some(heading))
    }

    /// Sets [`About::value`].
    pub fn value(self, value: &'static str) -> Self {
        self.with(|about| about.value = Some(value))
    }

    /// Sets [`About::kind`].
    pub fn kind(self, kind: Kind) -> Self {
        self.with(|about| about.kind = kind)
    }

    /// Makes it a [`Count::List`].
    pub fn list(self) -> Self {
        self.with(|about| about.count = Count::List)
    }

    /// Makes it [`Count::Repeated`].
    pub fn repeated(self) -> Self {
        self.with(|about| about.count = Count::Repeated)
    }

    /// Makes it [`Count::Following`].
    pub fn following(self) -> Self {
        self.with(|about| about.count = Count::Following)
    }

    /// Sets [`About::default`].
    pub fn default(self, words: &'static str) -> Self {
        self.with(|about| about.default = Some(words))
    }

    /// Sets [`About::is_required`].
    pub fn required(self) -> Self {
        self.with(|about| about.is_required = true)
    }

    /// Sets [`About::is_signed`].
    pub fn signed(self) -> Self {
        self.with(|about| about.is_signed = true)
    }

    /// Sets [`About::requires`].
    pub fn requires(self, other: &'static str) -> Self {
        self.with(|about| about.requires = Some(other))
    }
}

/// A field that can take a `V`: by becoming it, or by adding it to its list.
pub trait Holds<V> {
    /// Takes the value.
    fn put(&mut self, value: V);
}

impl<V> Holds<V> for V {
    fn put(&mut self, value: V) {
        *self = value;
    }
}

impl<V> Holds<V> for Option<V> {
    fn put(&mut self, value: V) {
        *self = Some(value);
    }
}

impl<V> Holds<V> for Vec<V> {
    fn put(&mut self, value: V) {
        self.push(value);
    }
}

/// The type of an option's field.
pub trait Value: Sized {
    /// What its values look like.
    const KIND: Kind;
    /// How many it takes.
    const COUNT: Count = Count::One;

    /// Reads one value. The error says what was expected.
    fn parse(text: &OsStr) -> Result<Self>;

    /// Takes one more value, which replaces the earlier one unless this is a list.
    fn update(&mut self, text: &OsStr) -> Result<()> {
        Self::parse(text).map(|value| *self = value)
    }

    /// How the help shows it as a default, if it does.
    fn shown(&self) -> Option<String> {
        None
    }
}

fn as_text(text: &OsStr) -> Result<&str> {
    text.to_str().ok_or_else(|| Error::Input("expected text in UTF-8".into()))
}

macro_rules! numbers {
    ($kind:expr, $expected:literal: $($number:ty),*) => {$(
        impl Value for $number {
            const KIND: Kind = $kind;

            fn parse(text: &OsStr) -> Result<Self> {
                as_text(text)?.parse().map_err(|_| Error::Input($expected.into()))
            }

            fn shown(&self) -> Option<String> {
                Some(self.to_string())
            }
        }
    )*};
}
numbers!(Kind::Whole, "expected a whole number from 0 on": u32, u64, usize);
numbers!(Kind::Number, "expected a number": f64);

impl Value for bool {
    const KIND: Kind = Kind::Switch;

    fn parse(text: &OsStr) -> Result<bool> {
        match text.to_str() {
            Some("true" | "1") => Ok(true),
            Some("false" | "0") => Ok(false),
            _ => Err(Error::Input("expected true or false".into())),
        }
    }
}

impl Value for String {
    const KIND: Kind = Kind::Text;

    fn parse(text: &OsStr) -> Result<String> {
        as_text(text).map(str::to_owned)
    }
}

impl Value for PathBuf {
    const KIND: Kind = Kind::Path;

    fn parse(text: &OsStr) -> Result<PathBuf> {
        Error::require(!text.is_empty(), || "expected the path of a file".into()).map(|()| text.into())
    }
}

impl<V: Value> Value for Option<V> {
    const KIND: Kind = V::KIND;

    fn parse(text: &OsStr) -> Result<Self> {
        V::parse(text).map(Some)
    }
}

impl<V: Value> Value for Vec<V> {
    const KIND: Kind = V::KIND;
    const COUNT: Count = Count::List;

    fn parse(text: &OsStr) -> Result<Self> {
        Ok(vec![V::parse(text)?])
    }

    fn update(&mut self, text: &OsStr) -> Result<()> {
        V::parse(text).map(|value| self.push(value))
    }
}
