/*
 * The ring protocol under Wait and KeepFirst: device/src/writer against
 * host/src/ring. Each access to shared memory is a step of its own, and memory is
 * sequentially consistent. A slot stands for a cache line, and holds the position last written
 * there; the checksum is modelled by taking a batch only when all of its slots match.
 *
 * Each writer is a stream: it logs RECORDS records, and then syncs while the others go on.
 * PLANTED picks a bug that the checker must find.
 */

#ifndef WRITERS
#define WRITERS 2
#endif
#ifndef RECORDS
#define RECORDS 2
#endif
#ifndef RING
#define RING 2
#endif
/* Whether a drain thread runs. A ring in device memory has none. */
#ifndef DRAIN
#define DRAIN 1
#endif
/* Whether the head may give up. If it never does, nothing may be lost. */
#ifndef GIVES_UP
#define GIVES_UP 1
#endif
/* Whether syncs lay a tripwire, and skip the cursor while it is intact. One is in place at first. */
#ifndef WIRE
#define WIRE 0
#endif
#ifndef PLANTED
#define PLANTED 0
#endif

#define NO_LOWER_BOUND 1
#define CURSOR_REOPENED_FIRST 2
#define STALE_CLOSED_CURSOR 3
#define BOUND_TOO_FAR 4
#define END_BEFORE_START 5
#define WIRE_REMOVED_FIRST 6
#define ANY_WIRE_REMOVED 7
#define CURSOR_BEFORE_WIRE 8
#define NO_SEARCH 9
#define DROPS_TRIP_NOTHING 10

/* How far ahead of the tail a wire is laid. */
#define REACH 2

#define fits(bound) \
    (start + size <= bound && (bound - start - size < RING || PLANTED == NO_LOWER_BOUND))
#define whole_batch \
    (slot[tail % RING] == tail && length[tail % RING] > 0 && \
     (length[tail % RING] == 1 || slot[(tail + 1) % RING] == tail + 1))
#define has_begun(position) (slot[(position) % RING] == position && length[(position) % RING] > 0)
#define at_dropped_range (dropped_end > tail && dropped_start <= tail)

/* The control block. */
byte cursor = RING, bound = 2 * RING, tally, wire = WIRE * (RING + REACH);
bool cursor_closed, bound_closed;
/* The mailbox. */
byte tail = RING, dropped_start, dropped_end;
bool tripped;
/* The ring. A batch's first slot has its length and its writer. */
byte slot[RING], length[RING], author[RING];
/* The reader, and its lock. */
bool locked, closed, counting;
byte reported;
/* The host's side of the tripwire. */
byte laid = RING + REACH;
bool trusted = WIRE;
/* What the checks need. */
byte delivered[WRITERS], dropped[WRITERS], finished;

inline put(position, batch_length) {
    atomic {
        /* Neither an unread slot, nor one that the reader has passed, is written. */
        assert(slot[(position) % RING] < tail && position >= tail);
        slot[(position) % RING] = position;
        length[(position) % RING] = batch_length;
        author[(position) % RING] = me
    }
}

inline take_batch() {
    delivered[author[tail % RING]]++;
    tail = tail + length[tail % RING]
}

inline skip_dropped_range() {
    tail = dropped_end;
    closed = true;
    counting = true
}

inline close() {
    bound_closed = true;
#if PLANTED != END_BEFORE_START
    dropped_start = start;
#endif
    atomic { seen = cursor; cursor_closed = true }
    dropped_end = seen;
#if PLANTED == END_BEFORE_START
    dropped_start = start;
#endif
}

/* A spin is a step that blocks until it would see a change, so a livelock shows as a deadlock. */
inline wait() {
    do
    :: atomic { bound_closed || bound >= start + size -> granted = fits(bound) }
       break
    :: atomic { !bound_closed && start <= bound && bound < start + size -> seen = bound }
       if
       :: atomic { tail + RING > seen -> seen = tail + RING + (PLANTED == BOUND_TOO_FAR) }
          atomic { bound = seen; bound_closed = false; seen = 0 }
       :: GIVES_UP && tail + RING <= seen -> close(); break
       fi
    od
}

inline pass_wire() {
    seen = wire;
    if
    :: seen != 0 && (granted -> seen <= start : PLANTED != DROPS_TRIP_NOTHING) ->
#if PLANTED == WIRE_REMOVED_FIRST
       wire = (wire == seen -> 0 : wire);
#endif
       tripped = true;
       wire = (wire == seen || PLANTED == ANY_WIRE_REMOVED -> 0 : wire)
    :: else
    fi
}

inline log() {
    atomic { seen = bound; if :: size = 1 :: size = 2 fi }
    atomic {
        start = cursor;
        is_void = cursor_closed;
        cursor = cursor + size;
        granted = !is_void && fits(seen);
        seen = 0
    }
    if
    :: !granted && !is_void -> wait()
    :: else
    fi;
    if
    :: granted ->
       put(start, size);
       if
       :: size == 2 -> put(start + 1, 0)
       :: else
       fi
    :: else -> atomic { tally++; dropped[me]++ }
    fi;
#if WIRE
    pass_wire();
#endif
    atomic { start = 0; size = 0; seen = 0; granted = false; is_void = false; count++ }
}

inline reopen() {
#if PLANTED == CURSOR_REOPENED_FIRST
    atomic { cursor = tail; cursor_closed = false }
#endif
    atomic { bound = tail + RING; bound_closed = false }
#if PLANTED != CURSOR_REOPENED_FIRST
    atomic { cursor = tail; cursor_closed = false }
#endif
    closed = false
}

/* Leaves `granted` set, and the reader locked, if the sync needs no cursor. */
inline catch_up_within_wire() {
    atomic { !locked -> locked = true }
    atomic { granted = trusted && !tripped && !counting; seen = laid }
    do
    :: atomic { granted && whole_batch -> take_batch() }
    :: else -> break
    od;
    start = tail;
    do
    :: atomic { granted && start < seen && PLANTED != NO_SEARCH -> granted = !has_begun(start); start++ }
    :: else -> break
    od;
    atomic { seen = 0; start = 0; locked = granted }
}

inline lay_wire() {
    atomic {
        laid = (tail + REACH > laid -> tail + REACH : laid + 1);
        start = laid;
        trusted = false;
        tripped = false
    }
    wire = start
}

inline catch_up() {
#if WIRE && PLANTED != CURSOR_BEFORE_WIRE
    lay_wire();
#endif
    atomic { seen = cursor; is_void = cursor_closed }
#if PLANTED == CURSOR_BEFORE_WIRE
    lay_wire();
#endif
    atomic { !locked -> locked = true }
    if
    :: is_void && PLANTED != STALE_CLOSED_CURSOR -> atomic { seen = cursor; is_void = cursor_closed }
    :: else
    fi;
    do
    :: closed || !is_void && tail >= seen -> break
    :: atomic { !closed && (is_void || tail < seen) && whole_batch -> take_batch() }
    :: atomic { !closed && (is_void || tail < seen) && at_dropped_range -> skip_dropped_range() }
    od;
    atomic { reported = (counting -> tally : reported); seen = 0; is_void = false }
    if
    :: closed -> reopen()
    :: else
    fi;
    atomic { trusted = trusted || start == laid; start = 0 }
}

inline sync() {
#if WIRE
    catch_up_within_wire();
#endif
    if
    :: !granted -> catch_up()
    :: else
    fi;
    atomic {
        /* The stream's records have each been delivered or reported, and none both. */
        assert(delivered[me] + dropped[me] == RECORDS && reported >= dropped[me]);
        assert(GIVES_UP || dropped[me] == 0);
        finished++;
        /* The last sync leaves the ring empty and open, and every loss reported. */
        assert(finished < WRITERS ||
               reported == tally && cursor == tail && !cursor_closed && !bound_closed);
        locked = false
    }
}

active [WRITERS] proctype writer() {
    byte me = _pid, count, start, size, seen;
    bool granted, is_void;
    do
    :: count < RECORDS -> log()
    :: else -> break
    od;
    sync()
}

active proctype drain() {
end:
    do
    :: atomic { DRAIN && !locked && whole_batch -> take_batch() }
    :: atomic { DRAIN && !locked && at_dropped_range -> skip_dropped_range() }
    od
}
