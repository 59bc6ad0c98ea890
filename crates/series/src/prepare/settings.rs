//! What a caller asks of the preparation in time.

use super::average::Average;
use super::season::Season;
use crate::Span;
use hindcause_engine::base::settings::Settings;

/// What to do to a series before a model sees it. The default does nothing.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize, Settings)]
#[serde(default)]
pub struct Preparation {
    /// Use only these years, months or days, such as 1981:2010 or 1997-06:
    #[setting(value = "A:B", parse = str::parse::<Span>)]
    pub time: Option<Span>,
    /// Use only these months, such as DJF, 6,7,8 or nov-mar; cadre lets their causes lie before them
    #[setting(value = "MONTHS", parse = str::parse::<Season>)]
    pub season: Option<Season>,
    /// Take means over each hour, day, month, season or year, or over each N rows
    #[setting(value = "hour|day|month|season|year|N", parse = str::parse::<Average>)]
    pub average: Option<Average>,
    /// Subtract the mean seasonal cycle, and the daily cycle of data within a day
    #[setting]
    pub anomalies: bool,
    /// The period whose cycle is subtracted, such as 1991:2020; by default the data that are used
    #[setting(value = "A:B", parse = str::parse::<Span>)]
    pub base: Option<Span>,
    /// For anomalies of data without dates: the number of rows in a cycle
    #[setting]
    pub period: Option<u32>,
    /// Subtract each variable's linear trend
    #[setting]
    pub detrend: bool,
}
