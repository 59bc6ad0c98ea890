//! The models, the reader and the command line, as users meet them.

mod cadre;
mod cli;
mod forms;
mod knowledge;
mod paper;
mod reuse;
mod several;
mod shell;
mod slcd;
mod support;
mod table;
mod trust;
