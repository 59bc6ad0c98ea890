//! The base of every map: a view of the variables' places, with land and a graticule.

mod cells;
mod flow;
mod graticule;
mod land;
mod view;

use crate::svg::colour::GREY;
use crate::svg::text::{self, Placer};
use crate::svg::{Area, Sheet, moved, path, stroke};
pub use cells::MAX_FIELDS;
use graticule::Graticule;
use hindcause_series::{Field, Geography, Position, Site};
use land::Land;
use std::collections::BTreeSet;
use view::{Projection, View};

const LAND: &str = "#e8e6e1";
/// Up to so many stations are named.
const NAMED_STATIONS: usize = 40;
/// On a map of fewer degrees of latitude, coasts at 1:50 million would mislead.
const LEAST_FOR_COASTS: f64 = 0.5;

static STATIONS: [Field; 1] = [Field { name: String::new(), units: String::new(), grid: None }];

pub struct Map<'a> {
    pub view: View,
    fields: &'a [Field],
    /// For each variable.
    pub sites: Vec<Option<Site>>,
    names: &'a [String],
    graticule: Graticule,
    land: Option<Land>,
}

impl<'a> Map<'a> {
    /// `None` if no variable has a place.
    pub fn new(names: &'a [String], geography: &'a Geography) -> Option<Map<'a>> {
        let mut sites = Vec::from_iter(geography.sites.iter().map(|site| site.filter(|site| site.position.is_valid())));
        let places = Vec::from_iter(sites.iter().flatten().map(|site| site.position));
        let mut fields = &geography.fields[..];
        // Names such as `Halifax_lat44_lon-63` make a field of each station, but belong on one map.
        if fields.len() == places.len() {
            fields = &STATIONS;
            sites.iter_mut().flatten().for_each(|site| (site.field, site.cell) = (0, None));
        }
        let view = (!places.is_empty()).then(|| View::of(&places))?;
        let land = (view.lat[1] - view.lat[0] >= LEAST_FOR_COASTS).then(|| Land::within(&view));
        Some(Map { graticule: Graticule::of(&view), land, view, fields, sites, names })
    }

    /// A sheet that holds the coasts once, for all its panels.
    pub fn sheet(&self, file: &str, title: &str) -> Sheet {
        let mut sheet = Sheet::new(file, title);
        let (clip, coast) = (sheet.id("clip"), sheet.id("coast"));
        let shores = path(self.land.as_ref().map_or("", |land| &land.shores), &format!("id=\"{coast}\""));
        sheet.add(format!("<defs><clipPath id=\"{clip}\">{}</clipPath>{shores}</defs>\n", self.border("")));
        sheet
    }

    fn border(&self, attributes: &str) -> String {
        let rounding = if self.view.projection == Projection::Flat { 0.0 } else { self.view.area.width / 2.0 };
        self.view.area.rect(&format!("rx=\"{rounding}\" {attributes}"))
    }

    /// One map, with marks under the coastlines and marks over them.
    pub fn panel(&self, sheet: &mut Sheet, under: &str, over: &str) {
        let coast = |attributes: &str| format!("<use xlink:href=\"#{}\" {attributes}/>\n", sheet.id("coast"));
        let cap = self.land.as_ref().map_or("", |land| &land.cap);
        let layers = [
            &coast(&format!("fill=\"{LAND}\" fill-rule=\"evenodd\"")),
            &path(cap, &format!("fill=\"{LAND}\" stroke=\"{LAND}\"")),
            under,
            &path(&self.graticule.lines, &(stroke(GREY, 0.5) + " stroke-opacity=\"0.25\"")),
            // A pale casing keeps the coasts visible on dark cells.
            &coast(&(stroke("white", 1.6) + " stroke-opacity=\"0.45\"")),
            &coast(&stroke("#63676c", 0.6)),
            over,
        ];
        let clipped = format!("<g clip-path=\"url(#{})\">{}</g>", sheet.id("clip"), layers.concat());
        let top = sheet.reserve(self.view.area.bottom() + 26.0);
        sheet.add(moved([0.0, top], &(clipped + &self.border(&stroke(GREY, 0.8)) + &self.graticule.labels)));
    }

    /// Names the projection and the source of the coasts.
    pub fn credit(&self, sheet: &mut Sheet) {
        let projection = match self.view.projection {
            Projection::Flat => "Equidistant cylindrical",
            Projection::Polar(_) => "Polar equidistant",
        };
        let coasts =
            if self.land.is_some() { "Coastlines: Natural Earth." } else { "Too small an area for coastlines." };
        sheet.note(&format!("{projection} projection. {coasts}"));
    }

    /// The variables of some fields, which must rise.
    pub fn sites_of(&self, fields: &[usize]) -> impl Iterator<Item = (usize, Site)> {
        let placed = self.sites.iter().enumerate().filter_map(|(variable, site)| Some((variable, (*site)?)));
        placed.filter(|(_, site)| fields.binary_search(&site.field).is_ok())
    }

    /// The fields that have a variable.
    pub fn fields(&self) -> Vec<usize> {
        BTreeSet::from_iter(self.sites.iter().flatten().map(|site| site.field)).into_iter().collect()
    }

    pub fn field_name(&self, field: usize) -> String {
        let name = &self.fields[field].name;
        if name.is_empty() { "the field".into() } else { text::shorten(name, 200.0) }
    }

    /// For labels on the map, which keep clear of those of the graticule.
    pub fn placer(&self) -> Placer {
        self.graticule.inside.clone()
    }

    /// Labels for the places of some fields, if they are few and their names say more than their positions.
    pub fn station_names(&self, fields: &[usize], placer: &mut Placer) -> String {
        let name = |variable: usize, field: &str| match Position::from_name(&self.names[variable]) {
            Some((prefix, _)) => Some(prefix).filter(|prefix| !prefix.is_empty() && self.fields == STATIONS),
            None => Some(self.names[variable].strip_prefix(&format!("{field}_")).unwrap_or(&self.names[variable])),
        };
        let named = self.sites_of(fields).filter_map(|(variable, site)| {
            Some((name(variable, &self.fields[site.field].name)?, self.view.locate(site.position)))
        });
        let mut named = Vec::from_iter(named);
        named.sort_by_key(|station| station.0);
        named.dedup();
        if named.len() > NAMED_STATIONS {
            named.clear();
        }
        let radius = self.dot_radius();
        named.iter().for_each(|&(_, at)| placer.claim(Area::around(at, 2.0 * radius, 2.0 * radius)));
        let place = |(name, [x, y]): (&str, [f64; 2])| {
            let name = text::shorten(name, 150.0);
            let (aside, above) = (0.45 * text::width(&name) + radius + 4.0, radius + 8.0);
            placer.place(
                &name,
                [[0.0, -above], [aside, 0.0], [-aside, 0.0], [0.0, above], [0.0, -above - 10.0], [0.0, above + 10.0]]
                    .map(|by| [x + by[0], y + by[1]]),
            )
        };
        named.into_iter().map(place).collect()
    }
}
