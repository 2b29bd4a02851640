fn main() -> std::process::ExitCode {
    choreograph::run_command_line()
}
