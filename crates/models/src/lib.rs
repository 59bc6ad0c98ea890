//! The models: [`cadre`] for time series and fields, [`slcd`] for tables, and the [`forecast`]er.

pub mod cadre;
pub mod forecast;
pub mod jobs;
mod regression;
pub mod slcd;
#[cfg(feature = "files")]
mod store;
