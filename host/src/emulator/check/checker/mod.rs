//! Checks what the threads of one block at a time do.

mod reports;

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use gprint_decode::Finding;
use gprint_device::__private::emulation::{Atomic, SourceLine};
use rustc_hash::FxHashSet;

use super::Check;
use super::clocks::Clocks;
use super::findings::{Mistake, Site};
use super::shadow::{Cell, Shadow, Window};
use super::stamp::{Distance, Manner, Stamp};
use crate::emulator::shared::SharedMemory;
use crate::util::lock;

/// After this many volatile or atomic reads in one turn, a thread is taken to be spinning.
const SPIN_READS: u32 = 1024;
const READS_AT_HAND: usize = 64;
const SITES_AT_HAND: usize = 512;

/// What cpp/sanitizer_hooks.c tells of.
#[derive(Clone, Copy, bytemuck::CheckedBitPattern)]
#[repr(u32)]
#[allow(dead_code, reason = "they come as numbers")]
pub(in crate::emulator) enum Event {
    Read,
    Write,
    VolatileRead,
    VolatileWrite,
    AtomicLoad,
    AtomicStore,
    AtomicUpdate,
    Fence,
    Allocation,
    Misaligned,
    WideShift,
    WideCast,
    BadDivision,
    BadIndex,
}

/// Why a thread can't just go on.
pub(in crate::emulator) enum Verdict {
    /// Others must run first.
    Spins,
    /// It must not, and the launch ends with this report.
    Stops(Box<(Finding, String)>),
}

#[derive(Clone, Copy)]
struct Access {
    address: usize,
    len: usize,
    manner: Manner,
    site: Site,
}

/// A race of two writes. It does no harm if the second leaves the value as it was.
struct Overwrite {
    access: Access,
    before: Vec<u8>,
    stamps: [Stamp; 2],
}

pub(in crate::emulator) struct Checker {
    check: Arc<Check>,
    clocks: Clocks,
    shadow: Shadow,
    sites: Box<[(usize, u16); SITES_AT_HAND]>,
    /// The pairs of sites that are known to race, and as a pair with none, those that have other mistakes.
    known: FxHashSet<[u16; 2]>,
    /// These are of the thread that is running.
    me: Stamp,
    stack: Range<usize>,
    spin_reads: u32,
    /// The latest plain read at each remainder of an address: that address, the code, and the thread.
    last_reads: [(usize, usize, u32); READS_AT_HAND],
    /// A hook comes before its access, so these wait until that has been made.
    acquiring: Option<usize>,
    overwrite: Option<Overwrite>,
}

/// The bytes that a kernel's thread is about to write, or has just written.
fn bytes_of(access: Access) -> Vec<u8> {
    let start = std::ptr::with_exposed_provenance::<AtomicU8>(access.address);
    // SAFETY: the kernel's own access is to the same bytes. Others may write them, so they are read as atomics.
    let bytes = unsafe { std::slice::from_raw_parts(start, access.len) };
    bytes.iter().map(|byte| byte.load(Relaxed)).collect()
}

/// Buffers start at multiples of 256, so the higher bits must count too.
#[inline]
fn read_slot(address: usize) -> usize {
    (address as u32).wrapping_mul(0x9E37_79B9) as usize >> (32 - READS_AT_HAND.ilog2())
}

type Shared<'a> = &'a RefCell<SharedMemory>;

impl Checker {
    pub(in crate::emulator) fn new(check: &Arc<Check>, undefined: u8) -> Self {
        Self {
            clocks: Clocks::new(
                Arc::clone(check),
                check.block.0.iter().product::<u32>() as usize,
            ),
            shadow: Shadow::new(Arc::clone(check), undefined),
            check: Arc::clone(check),
            sites: Box::new([(0, 0); SITES_AT_HAND]),
            known: FxHashSet::default(),
            me: Stamp(0),
            stack: 0..0,
            spin_reads: 0,
            last_reads: [(0, 0, 0); READS_AT_HAND],
            acquiring: None,
            overwrite: None,
        }
    }

    pub(in crate::emulator) fn begin_block(&mut self, index: u64) {
        self.clocks.begin(index);
        self.shadow.begin_block();
    }

    pub(in crate::emulator) fn end_block(&mut self) {
        if self.clocks.has_run_out() && self.known.insert([u16::MAX; 2]) {
            self.add(Mistake::TooLong);
        }
    }

    pub(in crate::emulator) fn pass_barrier(&mut self) {
        self.clocks.pass_barrier();
    }

    /// The lanes of `group` have made a warp operation together. `is_whole` says that no other is left.
    pub(in crate::emulator) fn meet(&mut self, warp: usize, group: u32, is_whole: bool) {
        self.clocks.meet(warp, group, is_whole);
    }

    /// The thread with this linear index is about to run.
    pub(in crate::emulator) fn begin_turn(&mut self, thread: u32, stack: Range<usize>) {
        (self.me, self.stack, self.spin_reads) = (self.clocks.stamp(thread), stack, 0);
    }

    /// Does what had to wait for the thread's last access to be made.
    #[inline]
    pub(in crate::emulator) fn settle(&mut self, shared: Shared<'_>) {
        if let Some(address) = self.acquiring.take() {
            self.clocks.acquire(self.me.thread(), address);
        }
        if self.overwrite.is_some() {
            self.settle_overwrite(shared);
        }
    }

    #[cold]
    fn settle_overwrite(&mut self, shared: Shared<'_>) {
        let overwrite = self.overwrite.take();
        if let Some(Overwrite { access, stamps, .. }) =
            overwrite.filter(|write| bytes_of(write.access) != write.before)
        {
            self.add_race(stamps, access.address, shared);
        }
    }

    pub(in crate::emulator) fn fence(&mut self, shared: Shared<'_>) {
        self.settle(shared);
        self.clocks.fence(self.me.thread());
        self.me = self.clocks.stamp(self.me.thread());
    }

    /// One of the emulator's own atomic operations.
    pub(in crate::emulator) fn atomic(
        &mut self,
        bytes: Range<usize>,
        kind: Atomic,
        at: SourceLine,
        shared: Shared<'_>,
    ) -> Result<(), Verdict> {
        let (address, peek, thread) = self.last_reads[read_slot(bytes.start)];
        if matches!(kind, Atomic::Combine) && (address, thread) == (bytes.start, self.me.thread()) {
            let number = self.number(Site::Code(peek));
            if self.known.insert([u16::MAX, number]) {
                lock(&self.check.findings).peeks.push(Site::Code(peek));
            }
        }
        let manner = match kind {
            Atomic::Load => Manner::ATOMIC_LOAD,
            Atomic::Store => Manner::ATOMIC_STORE,
            Atomic::Count | Atomic::Combine => Manner::ATOMIC_UPDATE,
        };
        let access = Access {
            address: bytes.start,
            len: bytes.len(),
            manner,
            site: Site::Source(at),
        };
        match bytes.start.is_multiple_of(bytes.len()) {
            true => self.synchronize(access, shared),
            false => Err(self.misaligned(access, shared)),
        }
    }

    /// Whether a plain read can't be a mistake, and adds nothing to what its cells have. Most are such, in a
    /// kernel that has many.
    #[inline(always)]
    pub(in crate::emulator) fn is_idle_read(
        &mut self,
        address: usize,
        len: usize,
        code: usize,
    ) -> bool {
        self.last_reads[read_slot(address)] = (address, code, self.me.thread());
        let window = self.shadow.at_hand(address);
        let offset = address.wrapping_sub(window.start);
        if offset >= window.len || len.wrapping_sub(1) >= window.len - offset {
            return address.wrapping_sub(self.stack.start) < self.stack.len();
        }
        let (clocks, mut at) = (&self.clocks, address);
        // SAFETY: the window has the address.
        if window.is_checked() && unsafe { window.may_be_unwritten(address) } {
            return false;
        }
        while window.is_checked() && at < address + len {
            // SAFETY: as above.
            let (cell, first) = unsafe { window.cell(at) };
            let [write, a, b] = [0, 1, 2].map(|n| Stamp(cell[n].load(Relaxed)));
            let is_current = |other| {
                clocks.ticks.distance(other, self.me) < Distance::Blocks
                    && !clocks.is_behind_barrier(other)
            };
            let are_apart = match clocks.ticks.distance(a, b) {
                Distance::Blocks => true,
                Distance::Warps => is_current(a) && !clocks.is_behind_barrier(b),
                _ => false,
            };
            let are_reads = a.0 != 0 && b.0 != 0 && !Stamp(a.0 | b.0).manner().writes();
            if !(are_apart && are_reads && (write.0 == 0 || clocks.is_behind_barrier(write))) {
                return false;
            }
            at += (1 << window.log2_width) - first;
        }
        true
    }

    #[inline(never)]
    pub(in crate::emulator) fn on_event(
        &mut self,
        event: Event,
        address: usize,
        len: usize,
        code: usize,
        shared: Shared<'_>,
    ) -> Result<(), Verdict> {
        let access = |manner| Access {
            address,
            len,
            manner,
            site: Site::Code(code),
        };
        match event {
            Event::Read => self.access(access(Manner::READ), shared),
            Event::Write => {
                self.settle(shared);
                self.access(access(Manner::WRITE), shared)
            }
            _ => self.on_rare_event(event, access(Manner::READ), shared),
        }
    }

    #[inline(never)]
    fn on_rare_event(
        &mut self,
        event: Event,
        access: Access,
        shared: Shared<'_>,
    ) -> Result<(), Verdict> {
        let manner = match event {
            Event::Read | Event::Write => unreachable!("they are not rare"),
            Event::VolatileRead => Manner::VOLATILE_READ,
            Event::VolatileWrite => Manner::VOLATILE_WRITE,
            Event::AtomicLoad => Manner::ATOMIC_LOAD,
            Event::AtomicStore => Manner::ATOMIC_STORE,
            Event::AtomicUpdate => Manner::ATOMIC_UPDATE,
            Event::Misaligned => return Err(self.misaligned(access, shared)),
            Event::BadDivision => {
                let did = "divided an integer by zero, or the least one by -1, which CUDA leaves undefined";
                return Err(self.stop(Finding::Illegal, did, access.site, ""));
            }
            _ => {
                self.on_harmless_event(event, access, shared);
                return Ok(());
            }
        };
        if self.stack.contains(&access.address) {
            return Ok(());
        }
        self.spin_reads += u32::from(manner.reads());
        if self.spin_reads > SPIN_READS {
            self.spin_reads = 0;
            return Err(Verdict::Spins);
        }
        self.synchronize(Access { manner, ..access }, shared)
    }

    fn on_harmless_event(
        &mut self,
        event: Event,
        Access {
            address, len, site, ..
        }: Access,
        shared: Shared<'_>,
    ) {
        let did = match event {
            Event::Fence => return self.fence(shared),
            Event::BadIndex => "used an index outside its array, or outside its row",
            Event::WideShift => {
                "shifted by a negative count, or by the type's width or more. A GPU then shifts all bits out, and this CPU does not"
            }
            Event::WideCast => {
                "converted a float to an integer that can't hold it. A GPU then gives the nearest that can, and this CPU does not; `__float2int_rz` and its like do so on both"
            }
            _ => return self.shadow.renew(address..address + len),
        };
        let number = self.number(site);
        if self.known.insert([number, u16::MAX]) {
            self.add(Mistake::Undefined {
                origin: self.check.origin(self.me),
                site,
                did,
            });
        }
    }

    /// A volatile or atomic access.
    fn synchronize(&mut self, mut access: Access, shared: Shared<'_>) -> Result<(), Verdict> {
        self.settle(shared);
        let releases =
            access.manner.writes() && self.clocks.release(self.me.thread(), access.address);
        if releases && !access.manner.is_atomic() {
            // After a fence, a volatile write is a flag's.
            access.manner = Manner::ATOMIC_STORE;
        }
        self.acquiring = (access.manner != Manner::VOLATILE_WRITE).then_some(access.address);
        let (acquiring, outcome) = (self.acquiring, self.access_anywhere(access, shared));
        self.acquiring = acquiring;
        outcome
    }

    #[inline(always)]
    fn access(&mut self, access: Access, shared: Shared<'_>) -> Result<(), Verdict> {
        if access.address.wrapping_sub(self.stack.start) < self.stack.len() {
            return Ok(());
        }
        let window = *self.shadow.at_hand(access.address);
        let offset = access.address.wrapping_sub(window.start);
        if offset < window.len && access.len.wrapping_sub(1) < window.len - offset {
            self.within(&window, access, shared);
            return Ok(());
        }
        self.access_anywhere(access, shared)
    }

    #[inline(never)]
    fn access_anywhere(&mut self, whole: Access, shared: Shared<'_>) -> Result<(), Verdict> {
        let mut rest = whole;
        while rest.len > 0 && !self.stack.contains(&rest.address) {
            let mut window = *self.shadow.at_hand(rest.address);
            if rest.address.wrapping_sub(window.start) >= window.len {
                let opened = self.shadow.open(rest.address, whole.len, &shared.borrow());
                window = opened.map_err(|missed| self.missed(&missed, rest.address, whole))?;
            }
            let len = rest.len.min(window.start + window.len - rest.address);
            self.within(&window, Access { len, ..rest }, shared);
            (rest.address, rest.len) = (rest.address + len, rest.len - len);
        }
        Ok(())
    }

    /// The window has all of the access's bytes, and there are some.
    #[inline(always)]
    fn within(&mut self, window: &Window, access: Access, shared: Shared<'_>) {
        if !window.is_checked() {
            return;
        }
        let Access {
            mut address,
            len,
            manner,
            ..
        } = access;
        let (site, end, width) = (
            self.number(access.site),
            address + len,
            1 << window.log2_width,
        );
        // SAFETY: see above.
        if unsafe { window.was_unwritten(address, len, manner.writes()) } && manner.reads() {
            self.add_unwritten(access, site, shared);
        }
        while address < end {
            // SAFETY: see above.
            let (cell, first) = unsafe { window.cell(address) };
            let count = (width - first).min(end - address);
            let me = self.me.doing(manner, ((1 << count) - 1) << first, site);
            match manner {
                Manner::WRITE => self.write(cell, me, window.is_shared, &access, shared),
                _ => self.join(cell, me, manner, &access, shared),
            }
            address += count;
        }
    }

    /// A plain write.
    ///
    /// Two workers may be in one cell at once. Each stores its own stamp before it loads the other's, all
    /// sequentially consistent, so at least one sees the other.
    #[inline(always)]
    fn write(
        &mut self,
        [write, others @ ..]: &Cell,
        me: Stamp,
        is_shared: bool,
        access: &Access,
        shared: Shared<'_>,
    ) {
        let mut earlier = Stamp(write.load(Relaxed));
        match is_shared || earlier == me {
            true => write.store(me.0, Relaxed),
            false => earlier = Stamp(write.swap(me.0, SeqCst)),
        }
        self.compare(earlier, me, access, shared);
        for other in others {
            let earlier = Stamp(other.load(SeqCst));
            self.compare(earlier, me, access, shared);
            if earlier.0 != 0 && earlier.bytes() & !me.bytes() == 0 {
                other.store(0, Relaxed);
            }
        }
    }

    /// Any other access. Many threads may make those at once, and the cell keeps the two that are furthest
    /// apart: a thread that follows both by a barrier or a warp operation follows all.
    #[inline(always)]
    fn join(
        &mut self,
        [write, others @ ..]: &Cell,
        me: Stamp,
        manner: Manner,
        access: &Access,
        shared: Shared<'_>,
    ) {
        let [a, b] = others.each_ref().map(|other| Stamp(other.load(Relaxed)));
        let (clocks, ticks) = (&self.clocks, self.clocks.ticks);
        let is_stale = |other: Stamp| {
            other.0 == 0
                || clocks.is_behind_barrier(other)
                || other.bytes() & !me.bytes() == 0
                    && clocks.precedes(other, me.thread())
                    && (manner.writes() || !other.manner().writes())
        };
        let outranks = || manner.writes() && !a.manner().writes() && !b.manner().writes();
        let is_full =
            a.0 != 0 && b.0 != 0 && ticks.distance(a, b) == Distance::Blocks && !outranks();
        let replaced = if is_full || a == me || b == me {
            None
        } else if is_stale(a) {
            Some(&others[0])
        } else if is_stale(b) || ticks.distance(a, me) > ticks.distance(a, b) || outranks() {
            Some(&others[1])
        } else {
            None
        };
        match replaced {
            Some(other) if self.shadow.at_hand(access.address).is_shared => {
                other.store(me.0, Relaxed)
            }
            Some(other) => other.store(me.0, SeqCst),
            None => {}
        }
        self.compare(Stamp(write.load(SeqCst)), me, access, shared);
        if manner.writes() || Stamp(a.0 | b.0).manner().writes() {
            self.compare(a, me, access, shared);
            self.compare(b, me, access, shared);
        }
    }

    #[inline(always)]
    fn compare(&mut self, earlier: Stamp, me: Stamp, access: &Access, shared: Shared<'_>) {
        if earlier.bytes() & me.bytes() != 0 && !self.clocks.precedes(earlier, me.thread()) {
            self.compare_unordered([earlier, me], *access, shared);
        }
    }

    /// No barrier or warp operation orders the two.
    #[inline(never)]
    fn compare_unordered(
        &mut self,
        stamps @ [earlier, me]: [Stamp; 2],
        access: Access,
        shared: Shared<'_>,
    ) {
        let manners = stamps.map(Stamp::manner);
        // Code that passes values through `volatile` with no fence counts on threads that run in step.
        let counts_on_step = || {
            !manners.iter().any(|manner| manner.is_atomic())
                && (self.shadow.at_hand(access.address).is_shared
                    || self.clocks.ticks.distance(earlier, me) == Distance::Lanes)
        };
        let conflicts = manners.iter().any(|manner| manner.writes())
            && (manners.iter().any(|manner| manner.is_plain()) || counts_on_step());
        if !conflicts || self.known.contains(&stamps.map(Stamp::site)) {
            return;
        }
        if let Some(address) = self.acquiring.take() {
            self.clocks.acquire(me.thread(), address);
        }
        if self.clocks.was_released(earlier, me.thread()) {
        } else if manners
            .iter()
            .all(|manner| manner.writes() && !manner.is_atomic())
            && access.len <= 16
        {
            self.overwrite = Some(Overwrite {
                access,
                before: bytes_of(access),
                stamps,
            });
        } else {
            self.add_race(stamps, access.address, shared);
        }
    }

    #[inline(always)]
    fn number(&mut self, site: Site) -> u16 {
        let key = match site {
            Site::Code(code) => code,
            // No code has an address with these bits.
            Site::Source(at) => {
                at.file.as_ptr().addr().rotate_left(20) ^ at.line as usize | 1 << (usize::BITS - 1)
            }
        };
        let at_hand = &mut self.sites[key % SITES_AT_HAND];
        if at_hand.0 != key {
            *at_hand = (key, self.check.number(site));
        }
        at_hand.1
    }
}
