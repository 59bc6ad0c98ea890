//! Reads rules from a small table of text.

use crate::table::{Source, for_each_record, parse_small_number};
use hindcause_engine::base::Result;
use hindcause_series::{Knowledge, NamedEdge};

/// Reads a table with the columns `rule`, `cause`, `effect` and optionally `lag`. The rules are `require`, `forbid`
/// and `forbid-link`. Every error names the file.
pub fn read_rules(source: Source) -> Result<Knowledge> {
    let mut knowledge = Knowledge::default();
    let headings: [&[&str]; 4] = [&["rule"], &["cause"], &["effect"], &["lag", "lags"]];
    for_each_record(source, headings, |[rule, cause, effect, lag]| {
        let list = match rule.to_lowercase().replace([' ', '_'], "-").as_str() {
            "require" | "required" => &mut knowledge.required,
            "forbid" | "forbidden" => &mut knowledge.forbidden,
            "forbid-link" | "forbidden-link" => &mut knowledge.forbidden_links,
            _ => return Err("the rule must be require, forbid or forbid-link"),
        };
        list.push(NamedEdge::new(cause, effect, parse_lag(lag)?));
        Ok(())
    })?;
    Ok(knowledge)
}

fn parse_lag(cell: &str) -> std::result::Result<Option<usize>, &'static str> {
    if ["", "any", "all", "*", "-", "na", "n/a", "nan"].iter().any(|word| word.eq_ignore_ascii_case(cell)) {
        return Ok(None);
    }
    let lag = parse_small_number(cell).filter(|lag| *lag >= 0.0 && lag.fract() == 0.0);
    lag.map(|lag| Some(lag as usize)).ok_or("the lag must be a whole number from 0 on, or empty")
}
