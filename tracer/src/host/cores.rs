//! Work that is shared among the machine's cores.

use std::sync::atomic::{AtomicUsize, Ordering};

/// The results in the order of the `items`, from at most `threads` threads. Once `goes_on` is false,
/// no further item is begun.
pub fn side_by_side<T: Sync, R: Send>(
    items: &[T],
    threads: usize,
    goes_on: impl Fn() -> bool + Sync,
    work: impl Fn(usize, &T) -> R + Sync,
) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let share = || -> Vec<_> {
        let places = std::iter::from_fn(|| goes_on().then(|| next.fetch_add(1, Ordering::Relaxed)));
        places.map_while(|at| Some((at, work(at, items.get(at)?)))).collect()
    };
    let threads = match threads.min(items.len()) {
        0 | 1 => 1,
        most => most.min(std::thread::available_parallelism().map_or(1, usize::from)),
    };
    let mut done = std::thread::scope(|scope| {
        let spawn = |_| std::thread::Builder::new().spawn_scoped(scope, share).ok();
        let helpers: Vec<_> = (1..threads).filter_map(spawn).collect();
        let mut done = share();
        for helper in helpers {
            done.extend(helper.join().unwrap_or_else(|it| std::panic::resume_unwind(it)));
        }
        done
    });
    done.sort_by_key(|(at, _)| *at);
    done.into_iter().map(|(_, result)| result).collect()
}
