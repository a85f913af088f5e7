//! The computer that the benchmark runs on.

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// The processor, and any variable that overrides the default settings.
pub fn describe() -> String {
    let info = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = info
        .lines()
        .find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    let model = model.map_or("an unknown processor", |model| model.1);
    let mut text = format!("{} cores of {model}", cores());
    for (name, value) in std::env::vars_os() {
        let name = name.to_string_lossy();
        if name.starts_with("GPRINT_") && name != "GPRINT_TOOLCHAIN" {
            text += &format!("; {name}={}", value.to_string_lossy());
        }
    }
    text
}
