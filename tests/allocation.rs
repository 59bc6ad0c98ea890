//! Alone in its binary, since the allocator counts for the whole process.
#![allow(unsafe_code, reason = "an allocator can only be implemented unsafely")]

use hindcause::backend::{Backend, Cpu};
use hindcause::cadre::paper::{PaperSettings, benchmark_program};
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering};

struct Counting(AtomicUsize);

// SAFETY: every call goes to the system allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.0.fetch_add(1, Ordering::Relaxed);
        // SAFETY: as above.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting(AtomicUsize::new(0));

#[test]
fn two_hundred_warm_steps_allocate_nothing() {
    for (threads, observed, batch) in [(1, 6, 256), (2, 20, 256), (2, 70, 32)] {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let settings = PaperSettings { prior_width: 32, batch, ..Default::default() };
            let start = ALLOCATOR.0.load(Ordering::Relaxed);
            let mut cpu = Cpu::new(&benchmark_program(observed, 3, &settings, 0).unwrap());
            cpu.run(100).unwrap();
            let warm = ALLOCATOR.0.load(Ordering::Relaxed);
            cpu.run(200).unwrap();
            assert!(warm > start, "the allocator does not count");
            assert_eq!(ALLOCATOR.0.load(Ordering::Relaxed), warm, "{observed} variables on {threads} threads");
        });
    }
}
