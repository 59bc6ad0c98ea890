//! The models, the reader and the command line, as users meet them.

mod cadre;
mod cli;
mod knowledge;
mod paper;
mod several;
mod shell;
mod slcd;
mod table;
