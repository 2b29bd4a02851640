//! Finds how much memory this process may use. Only Linux is asked. Elsewhere the default limit applies.
//!
//! The `sysinfo` crate is not used because it misses two of the caps. It does not read resource limits such as
//! `ulimit -v`. It also reports no cap if the process's own cgroup lacks a `memory.max` file, even when a parent has
//! one.

use std::fs::read_to_string;
use std::path::Path;

/// The memory that a scene may take: half of the smallest cap on the process. The other half is for a reload, for lists
/// as they grow, and for the program itself.
pub fn affordable_bytes() -> Option<u64> {
    let installed = number_after("MemTotal:", "/proc/meminfo").map(|kibibytes| kibibytes * 1024);
    // Stacks and the allocator's reserves count against these limits even when untouched, so leave a third for them.
    let mappable = ["Max address space", "Max data size"]
        .map(|name| number_after(name, "/proc/self/limits").map(|bytes| bytes / 3 * 2));
    installed
        .into_iter()
        .chain(mappable.into_iter().flatten())
        .chain(cgroup_memory_limit())
        .min()
        .map(|bytes| bytes / 2)
}

/// Reads the number after `label` in a file. Returns `None` if it is missing, or reads `unlimited` or `max`.
fn number_after(label: &str, path: impl AsRef<Path>) -> Option<u64> {
    read_to_string(path).ok()?.split_once(label)?.1.split_whitespace().next()?.parse().ok()
}

/// The smallest memory cap on this process's cgroup and its ancestors, in cgroup v1 or v2. Containers and systemd units
/// set these.
fn cgroup_memory_limit() -> Option<u64> {
    let listed = read_to_string("/proc/self/cgroup").ok()?;
    let layouts =
        [("0::/", "/sys/fs/cgroup", "memory.max"), (":memory:/", "/sys/fs/cgroup/memory", "memory.limit_in_bytes")];
    let smallest_cap = |(label, root, file): (&str, &str, &str)| {
        let group = Path::new(listed.lines().find_map(|line| line.split_once(label))?.1);
        group.ancestors().filter_map(|ancestor| number_after("", Path::new(root).join(ancestor).join(file))).min()
    };
    layouts.into_iter().filter_map(smallest_cap).min()
}

/// Returns freed memory to the system now. The allocator would keep what loading freed for another second, while the
/// world is built on top of it.
pub fn return_freed_memory() {
    #[cfg(all(target_os = "linux", feature = "cli"))]
    mimalloc::collect(true);
}
