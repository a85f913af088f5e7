//! The viewer of gprint's dumps.

fn main() -> std::process::ExitCode {
    gprint_cli::main()
}
