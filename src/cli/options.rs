//! The options of a command, made from the schema of the library's settings.

use clap::builder::{OsStringValueParser, PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use hindcause_engine::base::settings::{Choice, Count, Kind, Setting, Settings, Value};
use std::ffi::OsString;
use std::ops::Deref;

/// Every command takes these, so they are declared once for the whole program.
const COMMON: [&str; 2] = ["seed", "device"];

/// The options that were given for the settings `T`. It dereferences to the defaults with those options set.
#[derive(Clone)]
pub struct Options<T> {
    given: Vec<(&'static str, OsString)>,
    settings: T,
}

impl<T: Settings> Options<T> {
    fn schema() -> impl Iterator<Item = Setting<T>> {
        T::schema().into_iter().filter(|setting| !COMMON.contains(&setting.about.name))
    }

    pub(super) fn names() -> impl Iterator<Item = &'static str> {
        Self::schema().map(|setting| setting.about.name)
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.given.iter().any(|(own, _)| *own == name)
    }

    /// Other settings than the defaults, with the given options set.
    pub(super) fn over(&self, mut settings: T) -> T {
        for setting in Self::schema() {
            for (_, text) in self.given.iter().filter(|(name, _)| *name == setting.about.name) {
                setting.apply(&mut settings, text).expect("the value was checked when the arguments were parsed");
            }
        }
        settings
    }
}

impl<T> Deref for Options<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.settings
    }
}

impl<T: Settings + Default> FromArgMatches for Options<T> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut options = Options { given: Vec::new(), settings: T::default() };
        for name in Self::names() {
            let values = matches.get_many::<OsString>(name).into_iter().flatten();
            options.given.extend(values.map(|text| (name, text.clone())));
        }
        options.settings = options.over(T::default());
        Ok(options)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|options| *self = options)
    }
}

impl<T: Settings + Default> Args for Options<T> {
    fn augment_args(command: Command) -> Command {
        command.args(Self::schema().map(|setting| argument(&setting)))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

fn argument<T: Settings + Default>(setting: &Setting<T>) -> Arg {
    let about = setting.about;
    let default = setting.shown_default().map_or(String::new(), |default| format!(" [default: {default}]"));
    let check = move |text: OsString| {
        let setting = T::setting(about.name).expect("the name is from this schema");
        setting.apply(&mut T::default(), &text).map(|()| text)
    };
    let mut argument = Arg::new(about.name)
        .long(about.name)
        .aliases(about.alias)
        .help(format!("{}{default}", about.help))
        .required(about.is_required)
        .value_parser(OsStringValueParser::new().try_map(check));
    if let Some(heading) = about.heading {
        argument = argument.help_heading(heading);
    }
    if let Some(other) = about.requires {
        argument = argument.requires(other);
    }
    let placeholder = match about.kind {
        Kind::Switch => return argument.num_args(0).default_missing_value("true"),
        Kind::Choice(choices) => {
            argument = argument.value_parser(words(choices).map(OsString::from));
            "NAME"
        }
        Kind::Whole => "N",
        Kind::Number => "X",
        Kind::Text => "TEXT",
        Kind::Path => "FILE",
    };
    argument = argument.value_name(about.value.unwrap_or(placeholder)).allow_hyphen_values(about.is_signed);
    match about.count {
        Count::One => argument,
        Count::List => argument.action(ArgAction::Append).value_delimiter(','),
        Count::Repeated => argument.action(ArgAction::Append),
        Count::Following => argument.action(ArgAction::Append).num_args(1..),
    }
}

fn words(choices: &'static [Choice]) -> PossibleValuesParser {
    let word = |choice: &Choice| PossibleValue::new(choice.name).help(choice.help).aliases(choice.aliases);
    PossibleValuesParser::new(choices.iter().map(word))
}

/// The parser for an enum of the library, in an option that is declared by hand.
pub(super) fn choice<V: Value + Clone + Send + Sync + 'static>() -> impl TypedValueParser<Value = V> {
    let Kind::Choice(choices) = V::KIND else { panic!("only an enum has choices") };
    words(choices).try_map(|word| V::parse(word.as_ref()))
}
