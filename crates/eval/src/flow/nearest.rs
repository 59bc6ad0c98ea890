//! The nearest of many scattered points.

use hindcause_series::Position;

/// Points in order of latitude, each with its number.
pub(super) struct Nearest(Vec<(Position, usize)>);

impl Nearest {
    pub fn new(points: impl Iterator<Item = (Position, usize)>) -> Nearest {
        let mut points = Vec::from_iter(points);
        points.sort_by(|a, b| a.0.lat.total_cmp(&b.0.lat).then(a.0.lon.total_cmp(&b.0.lon)));
        Nearest(points)
    }

    /// The distances and numbers of up to `count` points, nearest first.
    pub fn to(&self, target: Position, count: usize) -> Vec<(f64, usize)> {
        let (south, north) = self.0.split_at(self.0.partition_point(|point| point.0.lat < target.lat));
        let (mut south, mut north) = (south.iter().rev().peekable(), north.iter().peekable());
        let mut best: Vec<(f64, usize)> = Vec::new();
        loop {
            let apart = |point: Option<&&(Position, usize)>| {
                point.map_or(f64::INFINITY, |point| (point.0.lat - target.lat).abs())
            };
            let next = if apart(south.peek()) < apart(north.peek()) { south.next() } else { north.next() };
            // No later point is nearer than this one's latitude.
            let may_do = |point: &&(Position, usize)| {
                best.len() < count || target.distance(Position { lat: point.0.lat, ..target }) < best[count - 1].0
            };
            let Some(&(position, number)) = next.filter(may_do) else { return best };
            let distance = target.distance(position);
            best.insert(best.partition_point(|other| other.0 <= distance), (distance, number));
            best.truncate(count);
        }
    }
}
