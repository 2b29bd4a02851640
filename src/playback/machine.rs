//! The memory of this process. Only Linux is asked how much there is; elsewhere the usual limit stands.

use std::fs::read_to_string;
use std::path::Path;

/// Half of it: the rest is for a reload, for lists as they grow, and for the program itself.
pub fn affordable_bytes() -> Option<u64> {
    let installed = number_after("MemTotal:", "/proc/meminfo").map(|kibibytes| kibibytes * 1024);
    // Stacks and the allocator's reserves count against these, though they are never used.
    let mappable = ["Max address space", "Max data size"]
        .map(|name| number_after(name, "/proc/self/limits").map(|bytes| bytes / 3 * 2));
    installed.into_iter().chain(mappable.into_iter().flatten()).chain(of_control_groups()).min().map(|bytes| bytes / 2)
}

/// `None` too where it says `unlimited` or `max`.
fn number_after(label: &str, path: impl AsRef<Path>) -> Option<u64> {
    read_to_string(path).ok()?.split_once(label)?.1.split_whitespace().next()?.parse().ok()
}

/// The least that a container or a systemd unit allows, in either version of control groups.
fn of_control_groups() -> Option<u64> {
    let listed = read_to_string("/proc/self/cgroup").ok()?;
    let layouts =
        [("0::/", "/sys/fs/cgroup", "memory.max"), (":memory:/", "/sys/fs/cgroup/memory", "memory.limit_in_bytes")];
    let least = |(label, root, file): (&str, &str, &str)| {
        let group = Path::new(listed.lines().find_map(|line| line.split_once(label))?.1);
        group.ancestors().filter_map(|above| number_after("", Path::new(root).join(above).join(file))).min()
    };
    layouts.into_iter().filter_map(least).min()
}

/// The allocator would keep what loading freed for a second more, on top of the world that is built next.
pub fn return_freed_memory() {
    #[cfg(target_os = "linux")]
    mimalloc::collect(true);
}
