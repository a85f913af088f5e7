//! `gindex!`: what it takes, how often it evaluates it, and what it reports.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::ops::{Deref, Index, IndexMut};
use std::rc::Rc;

use gprint_device::gindex;

/// Counts the calls of `pass`.
#[derive(Default)]
struct Calls(Cell<u32>);

impl Calls {
    fn pass<T>(&self, value: T) -> T {
        self.0.set(self.0.get() + 1);
        value
    }
}

/// A container whose index and length are not those of the slice that it derefs to.
struct EveryOther([u8; 4]);

impl EveryOther {
    fn len(&self) -> usize {
        2
    }
}

impl Deref for EveryOther {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl Index<usize> for EveryOther {
    type Output = u8;

    fn index(&self, index: usize) -> &u8 {
        &self.0[2 * index]
    }
}

impl IndexMut<usize> for EveryOther {
    fn index_mut(&mut self, index: usize) -> &mut u8 {
        &mut self.0[2 * index]
    }
}

#[test]
fn a_slice_is_evaluated_once_and_gives_a_place() {
    let mut cells = [1, 2, 3, 4, 5, 6];
    let mut rows = cells.chunks_mut(2);
    assert_eq!(gindex!(rows.next().unwrap(), 0), 1);
    gindex!(rows.next().unwrap(), 1) = 0;
    let borrowed = &mut gindex!(rows.next().unwrap(), 0);
    *borrowed += 10;
    assert_eq!(cells, [1, 2, 3, 0, 15, 6]);

    let mut nested = [vec![1, 2], vec![3, 4]];
    gindex!(gindex!(nested, 1), 0) = 7;
    assert_eq!(gindex!(nested.last().unwrap(), 0), 7);
    let queue = VecDeque::from([8, 9]);
    assert_eq!(gindex!(queue, 1), 9);
}

#[test]
fn a_call_that_gives_any_container_is_evaluated_once() {
    let (calls, mut queue) = (Calls::default(), VecDeque::from([1, 2]));
    assert_eq!(gindex!(calls.pass(&queue), calls.pass(1)), 2);
    gindex!(calls.pass(&mut queue), 0) = 5;
    gindex!(calls.pass(&mut queue), 1) += 5;
    assert_eq!(gindex!(calls.pass(&mut &queue), 0), 5);
    assert_eq!(gindex!(&calls.pass(queue.clone()), 1), 7);
    assert_eq!(gindex!(calls.pass(Rc::new(queue.clone())), 1), 7);
    let shared = RefCell::new(Box::new(queue));
    gindex!(calls.pass(shared.borrow_mut()), 0) = 6;
    assert_eq!(gindex!(calls.pass(shared.borrow()), 0), 6);

    let mut own = EveryOther([1, 2, 3, 4]);
    gindex!(calls.pass(&mut own), 1) = 9;
    assert_eq!(gindex!(calls.pass(&own), 1), 9);
    assert_eq!((own.0, calls.0.get()), ([1, 2, 9, 4], 11));
}

#[test]
fn a_slice_in_a_place_is_evaluated_once() {
    let (calls, mut grid) = (Calls::default(), [vec![1, 2], vec![3, 4]]);
    gindex!(grid[calls.pass(1)], calls.pass(0)) = 5;
    gindex!(gindex!(grid, calls.pass(0)), 1) = 6;
    gindex!(*calls.pass(&mut grid), 0).push(7);
    let mut pair = ([8], ());
    gindex!(calls.pass(&mut pair).0, 0) += 1;
    assert_eq!(grid, [vec![1, 6, 7], vec![5, 4]]);
    assert_eq!((pair.0, calls.0.get()), ([9], 5));
}

#[test]
fn any_container_in_a_place_is_indexed_in_its_own_way() {
    let (one, mut own) = (|| 1, [EveryOther([0; 4]), EveryOther([1, 2, 3, 4])]);
    assert_eq!(gindex!(own[one()], 1), 3);
    assert_eq!(gindex!(own.last_mut().unwrap().0, 1), 2);
    let queues = [VecDeque::new(), VecDeque::from([5, 6])];
    assert_eq!(gindex!(gindex!(queues, one()), one()), 6);
    assert_eq!(gindex!(*queues.last().unwrap(), 0), 5);
}

#[test]
fn an_element_is_borrowed_for_as_long_as_by_a_plain_index() {
    fn front(queues: &mut [VecDeque<u8>]) -> &mut u8 {
        &mut gindex!(queues.first_mut().unwrap(), 0)
    }
    fn corner<'a>(rows: &[&'a [u8]]) -> &'a u8 {
        &gindex!(rows.first().unwrap(), 0)
    }
    let of_a_temporary = &gindex!(VecDeque::from([3]), 0);
    assert_eq!(*front(&mut [VecDeque::from([1])]), 1);
    assert_eq!((corner(&[&[2]]), of_a_temporary), (&2, &3));
}

#[test]
fn an_index_of_an_open_type_is_a_usize() {
    let (x, narrow, wide) = ([1, 2, 3], 1u8, 2u64);
    let converted = wide.try_into().unwrap();
    assert_eq!(gindex!(x, narrow.into()), 2);
    assert_eq!(gindex!(x, converted), 3);
    assert_eq!(gindex!(x.as_slice(), wide as _), 3);
}

#[test]
fn ranges() {
    let (mut x, middle) = ([1, 2, 3, 4], 1..3);
    gindex!(x, 2..).fill(0);
    gindex!(x.as_mut_slice(), ..=0).fill(7);
    assert_eq!(gindex!(x, middle), [2, 0]);
    assert_eq!(gindex!(x[1..], 0..=1), [2, 0]);
    assert_eq!(gindex!(x, ..), [7, 2, 0, 0]);
    assert!(gindex!(x, 4..4).is_empty());
    assert_eq!(&gindex!("text", ..2), "te");
}

#[test]
fn what_is_out_of_bounds_is_reported() {
    let (x, own, zero) = ([[1, 2]], [EveryOther([0; 4])], || 0);
    let cases: [(&dyn Fn(), &str); 8] = [
        (&|| _ = &gindex!(x[0], 2), "2"),
        (&|| _ = &gindex!(x.first().unwrap(), 2), "2"),
        (&|| _ = &gindex!(x[zero()], 2), "2"),
        (&|| _ = &gindex!(own.first().unwrap(), 2), "2"),
        (&|| _ = &gindex!(own[zero()], 2), "2"),
        (&|| _ = &gindex!(x[0], 1..=2), "1..=2"),
        (&|| _ = &gindex!(x[zero()], 3..), "3.."),
        (&|| _ = &gindex!(x.first().unwrap(), 1..zero()), "1..0"),
    ];
    for (kernel, index) in cases {
        // SAFETY: a single thread has nothing to race with.
        let error = unsafe { gprint::emulator::capture(1, 1, kernel) }.unwrap_err();
        let (report, end) = (
            error.to_string(),
            format!("the len is 2 but the index is {index}"),
        );
        assert!(report.lines().any(|line| line.ends_with(&end)), "{report}");
    }
}
