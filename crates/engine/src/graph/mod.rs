//! The static graph: its operations, the builder, and the finished [`Program`] that a back end runs.
//!
//! Every tensor has the shape `[groups, rows, columns]`. Networks keep their features in rows and their samples
//! in columns, so that elementwise work runs along the samples whatever the number of features.

mod algebra;
mod builder;
mod elementwise;
mod layout;
mod op;
mod program;

pub use builder::{Graph, Tensor};
pub use op::{Binary, Node, NodeId, Number, Op, Unary};
pub use program::AdamUpdate;
pub use program::{Program, Update, Variable};
