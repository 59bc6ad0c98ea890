//! The figures and the pages, read back as a browser would. `browser.py` checks their layout in a real one.

mod charts;
mod graphs;
mod maps;
mod pages;
mod support;
