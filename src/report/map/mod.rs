//! The base of every map: a view of the variables' places, with land and a graticule.

mod cells;
mod graticule;
mod land;
mod view;
mod wind;

use super::svg::colour::GREY;
use super::svg::text::{self, Placer};
use super::svg::{Area, Sheet, moved, path, stroke};
use crate::data::{Geography, Position, Site};
use graticule::Graticule;
use land::Land;
use view::{Projection, View};

const LAND: &str = "#e8e6e1";
/// Up to so many stations are named.
const NAMED_STATIONS: usize = 40;
/// On a map of fewer degrees of latitude, coasts at 1:50 million would mislead.
const LEAST_FOR_COASTS: f64 = 0.5;

pub struct Map<'a> {
    pub view: View,
    pub geography: &'a Geography,
    /// For each variable.
    pub sites: Vec<Option<Site>>,
    names: &'a [String],
    graticule: Graticule,
    land: Option<Land>,
}

impl<'a> Map<'a> {
    /// `None` if no variable has a place.
    pub fn new(names: &'a [String], geography: &'a Geography) -> Option<Map<'a>> {
        let sites = Vec::from_iter(geography.sites.iter().map(|site| site.filter(|site| site.position.is_valid())));
        let places = Vec::from_iter(sites.iter().flatten().map(|site| site.position));
        let view = (!places.is_empty()).then(|| View::of(&places))?;
        let land = (view.lat[1] - view.lat[0] >= LEAST_FOR_COASTS).then(|| Land::within(&view));
        Some(Map { graticule: Graticule::of(&view), land, view, geography, sites, names })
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
            &coast(&stroke("#74787d", 0.6)),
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

    /// The variables of a field.
    pub fn sites_of(&self, field: usize) -> impl Iterator<Item = (usize, Site)> {
        let placed = self.sites.iter().enumerate().filter_map(|(variable, site)| Some((variable, (*site)?)));
        placed.filter(move |(_, site)| site.field == field)
    }

    /// The fields that have a variable.
    pub fn fields(&self) -> Vec<usize> {
        std::collections::BTreeSet::from_iter(self.sites.iter().flatten().map(|site| site.field)).into_iter().collect()
    }

    pub fn field_name(&self, field: usize) -> String {
        let name = &self.geography.fields[field].name;
        if name.is_empty() { "the field".into() } else { text::shorten(name, 200.0) }
    }

    /// For labels on the map, which keep clear of those of the graticule.
    pub fn placer(&self) -> Placer {
        self.graticule.inside.clone()
    }

    /// Labels for the places of some fields, if they are few and their names say more than their positions.
    pub fn station_names(&self, fields: &[usize], placer: &mut Placer) -> String {
        let stations = fields.iter().flat_map(|&field| self.sites_of(field));
        let named = stations.filter(|&(variable, _)| Position::from_name(&self.names[variable]).is_none());
        let mut named =
            Vec::from_iter(named.map(|(variable, site)| (&self.names[variable], self.view.locate(site.position))));
        if named.len() > NAMED_STATIONS {
            named.clear();
        }
        let radius = self.dot_radius();
        named.iter().for_each(|&(_, at)| placer.claim(Area::around(at, 2.0 * radius, 2.0 * radius)));
        let place = |(name, [x, y]): (&String, [f64; 2])| {
            let name = text::shorten(name, 150.0);
            let (aside, above) = (0.45 * text::width(&name) + radius + 4.0, radius + 8.0);
            placer.place(&name, [[x, y - above], [x + aside, y], [x - aside, y], [x, y + above]])
        };
        named.into_iter().map(place).collect()
    }
}
