//! Line charts over time, whose size does not grow with the number of rows.

use crate::svg::axis::{Axis, range};
use crate::svg::colour::{GREY, LINES};
use crate::svg::text::{self, Anchor, label, upright};
use crate::svg::{Area, Figure, MARGIN, Point, SYMBOL, Sheet, WIDTH, line, path, stroke, through};
use crate::words::thousands;
use hindcause_engine::train::Training;
use hindcause_series::Series;
use std::ops::Range;

pub(super) const TRAINING: &str = "training.svg";
pub(super) const BAND: &str = "#c3ddee";
const MAX_MEMBERS: usize = 24;

/// Where the steps of a series lie along a chart. Members of an ensemble share the axis.
pub(super) struct TimeAxis<'a> {
    series: &'a Series,
    members: Vec<Range<usize>>,
    pub positions: Vec<f64>,
    pub axis: Axis,
    pub name: &'static str,
}

impl<'a> TimeAxis<'a> {
    /// By date, unless time goes back within a member. There must be a step.
    pub fn of(series: &'a Series) -> TimeAxis<'a> {
        let ages = series.ages();
        let starts = Vec::from_iter((0..series.steps()).filter(|&step| ages[step] == 0).chain([series.steps()]));
        let members = Vec::from_iter(starts.windows(2).map(|pair| pair[0]..pair[1]));
        let dates = series.dates().filter(|dates| members.iter().all(|member| dates.steps[member.clone()].is_sorted()));
        let (positions, axis, name) = match dates {
            Some(dates) => {
                let seconds = Vec::from_iter(dates.steps.iter().map(|&date| dates.calendar.seconds(date) as f64));
                let axis = Axis::dates(dates.calendar, range(seconds.iter().copied()));
                (seconds, axis, "")
            }
            None => {
                let longest = members.iter().max_by_key(|member| member.len()).cloned().unwrap_or_default();
                let axis =
                    Axis::steps(longest.len() - 1, |age| text::shorten(&series.time(longest.start + age), 140.0));
                (ages.iter().map(|&age| age as f64).collect(), axis, "Time")
            }
        };
        TimeAxis { series, members, positions, axis, name }
    }

    /// A chart with a line for each member, which breaks at gaps and seams. Its scale takes in zero.
    pub fn chart(&self, sheet: &mut Sheet, height: f64, name: &str, value: impl Fn(usize) -> f64) {
        let members = &self.members[..self.members.len().min(MAX_MEMBERS)];
        let values = members.iter().flat_map(|member| member.clone().map(&value)).chain([0.0]);
        let chart =
            Chart::new(sheet, height, (&self.axis, self.name), (Axis::padded(range(values), height / 26.0), name));
        sheet.add(chart.level(0.0));
        for (member, colour) in members.iter().zip(LINES.iter().cycle()) {
            let is_seam = |step: usize| self.series.seams().binary_search(&step).is_ok();
            let points = member.clone().map(|step| ([self.positions[step], value(step)], is_seam(step)));
            sheet.add(chart.line(points, colour));
        }
    }

    /// Tells the members apart, if there are several.
    pub fn key(&self, sheet: &mut Sheet) {
        let entry = |(member, colour): (&Range<usize>, &str)| {
            Some((
                line([0.0, 0.0], [SYMBOL, 0.0], colour, 2.0),
                text::shorten(self.series.member(member.start)?, 200.0),
            ))
        };
        match self.members.len() {
            all if all > MAX_MEMBERS => {
                sheet.note(&format!("One line for each of the first {MAX_MEMBERS} of {} series.", thousands(all)))
            }
            all if all > LINES.len() => sheet.note(&format!("One line for each of {all} series.")),
            _ => sheet.key(self.members.iter().zip(LINES).filter_map(entry)),
        }
    }
}

/// Makes room for so many small charts, in rows of up to three.
pub(super) fn tiles(sheet: &mut Sheet, count: usize) -> Vec<Area> {
    const HEIGHT: f64 = 190.0;
    let columns = if count <= 4 { count.clamp(1, 2) } else { 3 };
    let (top, width) = (sheet.reserve(HEIGHT * count.div_ceil(columns) as f64), (WIDTH - MARGIN) / columns as f64);
    let tile = |at: usize| Area {
        left: width * (at % columns) as f64,
        top: top + HEIGHT * (at / columns) as f64,
        width,
        height: HEIGHT,
    };
    (0..count).map(tile).collect()
}

/// A frame with its two scales.
pub(super) struct Chart<'a> {
    pub area: Area,
    across: &'a Axis,
    up: Axis,
}

impl<'a> Chart<'a> {
    /// Each axis comes with its name.
    pub fn new(sheet: &mut Sheet, height: f64, across: (&'a Axis, &str), up: (Axis, &str)) -> Chart<'a> {
        let left = (text::widest(up.0.ticks.iter().map(|tick| &tick.1)) + 36.0).max(62.0);
        let top = sheet.reserve(height + if across.1.is_empty() { 32.0 } else { 48.0 }) + 6.0;
        Chart::framing(sheet, Area { left, top, width: WIDTH - left - 26.0, height }, 18.0, across, up)
    }

    /// A panel with a heading, in one of the [`tiles`].
    pub fn in_tile(
        sheet: &mut Sheet,
        tile: Area,
        heading: &str,
        across: (&'a Axis, &str),
        up: (Axis, &str),
    ) -> Chart<'a> {
        sheet
            .panel_at([tile.left + MARGIN, tile.top + 14.0], &text::shorten(heading, tile.width - 2.0 * MARGIN - 24.0));
        let room =
            text::widest(up.0.ticks.iter().map(|tick| &tick.1)).max(30.0) + if up.1.is_empty() { 20.0 } else { 36.0 };
        let area = Area {
            left: tile.left + room,
            top: tile.top + 32.0,
            width: tile.width - room - 14.0,
            height: tile.height - 74.0,
        };
        let names = [text::shorten(across.1, area.width), text::shorten(up.1, area.height)];
        Chart::framing(sheet, area, tile.left + 18.0, (across.0, &names[0]), (up.0, &names[1]))
    }

    /// The name of the upright axis stands at `edge`.
    fn framing(sheet: &mut Sheet, area: Area, edge: f64, across: (&'a Axis, &str), up: (Axis, &str)) -> Chart<'a> {
        sheet.add(across.0.below(area) + &up.0.beside(area) + &area.frame());
        if !up.1.is_empty() {
            sheet.add(upright([edge, area.centre()[1]], Anchor::Middle, up.1));
        }
        sheet.add(label([area.centre()[0], area.bottom() + 30.0], Anchor::Middle, across.1));
        Chart { area, across: across.0, up: up.0 }
    }

    /// Between a lower and an upper bound at each position. In each column of pixels it reaches from the lowest bound to
    /// the highest, and it breaks where a bound is missing.
    pub fn band(&self, bounds: impl Iterator<Item = (f64, [f64; 2])>) -> String {
        let bounds = Vec::from_iter(bounds.map(|(x, bounds)| bounds.map(|bound| self.at([x, bound]))));
        let stretch = |bounds: &[[Point; 2]]| {
            let columns = bounds.chunk_by(|a, b| a[0][0].floor() == b[0][0].floor());
            let columns = columns.map(|all| (all[0][0][0], range(all.as_flattened().iter().map(|point| point[1]))));
            let (top, bottom): (Vec<_>, Vec<_>) = columns.map(|(x, [top, bottom])| ([x, top], [x, bottom])).unzip();
            through(top.into_iter().chain(bottom.into_iter().rev())) + "z"
        };
        let stretches = bounds.split(|bounds| !(bounds[0][1] + bounds[1][1]).is_finite()).filter(|all| !all.is_empty());
        path(&String::from_iter(stretches.map(stretch)), &format!("fill=\"{BAND}\" stroke=\"{BAND}\" class=\"band\""))
    }

    /// Where a pair of values lies on the sheet.
    pub fn at(&self, [x, y]: Point) -> Point {
        [self.across.x(self.area, x), self.up.y(self.area, y)]
    }

    /// A grey line across the chart, at this value.
    pub fn level(&self, value: f64) -> String {
        let y = self.up.y(self.area, value);
        line([self.area.left, y], [self.area.right(), y], GREY, 0.7)
    }

    /// The points go from left to right, and each says whether the line breaks before it; so it does at a NaN. Of those
    /// in one column of pixels only the first, lowest, highest and last are kept, so no peak is lost.
    pub fn line(&self, points: impl Iterator<Item = (Point, bool)>, colour: &str) -> String {
        let (mut columns, mut is_broken) = (Vec::<(bool, [Point; 4])>::new(), true);
        for ([x, y], breaks) in points {
            is_broken |= breaks || !y.is_finite();
            if !y.is_finite() {
                continue;
            }
            let point = self.at([x, y]);
            match columns.last_mut() {
                Some((_, [first, top, bottom, last])) if first[0].floor() == point[0].floor() => {
                    *top = if point[1] < top[1] { point } else { *top };
                    *bottom = if point[1] > bottom[1] { point } else { *bottom };
                    *last = point;
                }
                _ => columns.push((is_broken, [point; 4])),
            }
            is_broken = false;
        }
        let stretch = |columns: &[(bool, [Point; 4])]| {
            let mut points = Vec::from_iter(columns.iter().flat_map(|column| column.1));
            points.sort_by(|a, b| a[0].total_cmp(&b[0]));
            points.dedup();
            // A lone point shows as the round end of a line.
            through(points) + "h.01"
        };
        let data: String = columns.chunk_by(|_, next| !next.0).map(stretch).collect();
        path(&data, &(stroke(colour, 1.2) + " stroke-linecap=\"round\" class=\"line\""))
    }
}

/// The loss over the course of training, if there is more than one point of it.
pub fn of_training(training: &Training) -> Option<Figure> {
    training.curve.get(1)?;
    let (mut sheet, stride) = (Sheet::new(TRAINING, "Training"), training.steps as f64 / training.curve.len() as f64);
    let across = Axis::steps(training.steps, thousands);
    let up = Axis::padded(range(training.curve.iter().copied()), 6.0);
    let chart = Chart::new(&mut sheet, 170.0, (&across, "Training step"), (up, "Loss"));
    let points = training.curve.iter().enumerate().map(|(at, &loss)| ([stride * (at + 1) as f64, loss], false));
    sheet.add(chart.line(points, LINES[0]));
    Some(sheet.finish(
        "The loss, stage after stage; lower is better. It jumps where a stage changes the graph or the penalties, and \
         should be level at the end.",
    ))
}
