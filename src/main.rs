//! The `hindcause` program.

fn main() -> std::process::ExitCode {
    hindcause::cli::run(std::env::args_os()).into()
}
