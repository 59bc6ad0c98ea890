//! The engine against finite differences, the reference back end and PyTorch.

mod batched;
mod derivatives;
mod oracle;
mod parity;
mod support;
mod training;
