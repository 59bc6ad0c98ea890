//! Small graphs, and what a figure shows.

use hindcause::data::{CausalGraph, Edge, Field, Geography, Grid, Site};
use hindcause::report::figures::Figure;
use roxmltree::{Document, Node};

pub type Point = [f64; 2];

pub fn edge(cause: usize, effect: usize, lag: usize, weight: f64) -> Edge {
    Edge { cause, effect, lag, weight, standardised_weight: weight, oriented: true }
}

pub fn graph(names: &[&str], edges: &[Edge]) -> CausalGraph {
    CausalGraph::new(names.iter().map(|&name| name.to_owned()).collect(), edges.to_vec())
}

/// A variable for each cell, row by row.
pub fn field(grid: Grid) -> (Vec<String>, Geography) {
    let cells = 0..grid.shape().iter().product();
    let sites =
        Vec::from_iter(cells.map(|cell| Some(Site { field: 0, cell: Some(cell), position: grid.centre(cell) })));
    let names = sites.iter().flatten().map(|site| format!("lat{}_lon{}", site.position.lat, site.position.lon));
    (names.collect(), Geography { fields: vec![Field { grid: Some(grid), ..Field::default() }], sites })
}

pub fn files(figures: &[Figure]) -> Vec<&str> {
    figures.iter().map(|figure| figure.file.as_str()).collect()
}

pub fn assert_near(found: Point, expected: Point, within: f64) {
    assert!((found[0] - expected[0]).hypot(found[1] - expected[1]) <= within, "{found:?} is not near {expected:?}");
}

pub fn number(node: Node, attribute: &str) -> f64 {
    node.attribute(attribute).unwrap().parse().unwrap()
}

/// The points of each stretch of a path, with the control point of a curve among them.
pub fn stretches(path: Node) -> Vec<Vec<Point>> {
    let (data, mut stretches) = (path.attribute("d").unwrap(), Vec::<Vec<Point>>::new());
    let commands = data.chars().filter(char::is_ascii_alphabetic);
    for (command, numbers) in commands.zip(data.split(|c: char| c.is_ascii_alphabetic()).skip(1)) {
        let numbers = Vec::from_iter(numbers.split_whitespace().map(|number| number.parse::<f64>().unwrap()));
        stretches.extend((command == 'M').then(Vec::new));
        let stretch = stretches.last_mut().unwrap();
        for pair in numbers.as_chunks::<2>().0 {
            let from = if command == 'l' { stretch[stretch.len() - 1] } else { [0.0; 2] };
            stretch.push([from[0] + pair[0], from[1] + pair[1]]);
        }
    }
    stretches
}

/// A figure that is well-formed, has a title, and has no number that is not finite.
pub struct Drawing<'a>(pub Document<'a>);

impl<'a> Drawing<'a> {
    pub fn of(svg: &'a str) -> Drawing<'a> {
        let document = Document::parse(svg).unwrap();
        assert!(
            document
                .root_element()
                .first_element_child()
                .unwrap()
                .has_tag_name(("http://www.w3.org/2000/svg", "title"))
        );
        assert!(!svg.contains("NaN") && !svg.contains("inf"));
        Drawing(document)
    }

    pub fn all(&self, tag: &'static str) -> impl Iterator<Item = Node<'_, 'a>> {
        self.0.descendants().filter(move |node| node.has_tag_name(tag))
    }

    pub fn texts(&self) -> Vec<&str> {
        self.all("text").filter_map(|text| text.text()).collect()
    }

    pub fn says(&self, words: &str) -> bool {
        self.texts().join(" ").contains(words)
    }

    /// The anchor of the first label with these words, at half its height.
    pub fn label(&self, words: &str) -> Point {
        let found = self.all("text").find(|text| text.text() == Some(words));
        let text = found.unwrap_or_else(|| panic!("no {words:?} among {:?}", self.texts()));
        [number(text, "x"), number(text, "y") - 4.0]
    }

    /// The marks whose tooltip starts with these words.
    pub fn marks(&self, words: &str) -> Vec<Node<'_, 'a>> {
        let titles = self.all("title").filter(|title| title.text().unwrap().starts_with(words));
        titles.flat_map(|title| title.next_siblings().skip(1).filter(Node::is_element)).collect()
    }

    /// The start and the tip of each copy of an arrow.
    pub fn arrows(&self, words: &str) -> Vec<[Point; 2]> {
        self.marks(words).chunks(2).map(|arrow| [0, 1].map(|part| stretches(arrow[part])[0][0])).collect()
    }

    /// The stretches of each line of a chart.
    pub fn lines(&self) -> Vec<Vec<Vec<Point>>> {
        self.all("path").filter(|path| path.attribute("class") == Some("line")).map(stretches).collect()
    }
}
