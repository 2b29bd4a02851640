use choreograph::CountingAllocator;
// Loading makes millions of small allocations, which glibc is slow at.
#[cfg(target_os = "linux")]
use mimalloc::MiMalloc as Allocator;
#[cfg(not(target_os = "linux"))]
use std::alloc::System as Allocator;

#[global_allocator]
static ALLOCATOR: CountingAllocator<Allocator> = CountingAllocator(Allocator);

fn main() -> std::process::ExitCode {
    choreograph::run_command_line()
}
