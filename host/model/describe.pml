/*
 * How a site's descriptor reaches the host: device/src/writer/describe.rs against
 * host/src/ring/described.rs. Each access to shared memory is a step of its own, and memory is
 * sequentially consistent. A descriptor is one word, which holds its site's id.
 *
 * Each writer writes one batch of either site, and both sites start their search at one slot. The
 * host may take a batch at any time, and so also when all writers have died. PLANTED picks a bug
 * that the checker must find.
 */

#define WRITERS 3
#ifndef PLANTED
#define PLANTED 0
#endif

#define ENTRY_FIRST 1
#define NO_TURNS 2
#define COUNT_FIRST 3
#define HOST_LEARNS_FIRST 4
#define NO_SECOND_SEARCH 5

/* The control block. */
byte table[WRITERS + 1], used;
bool describing;
/* The mailbox. */
byte descriptors[WRITERS], count;
/* Each writer's batch in the ring: its site, or zero. */
byte batch[WRITERS];

inline search() {
    slot = 0;
    do
    :: found = table[slot];
       if
       :: found == 0 || found == site -> break
       :: else -> slot++
       fi
    od
}

inline append() {
    table[slot] = (PLANTED == ENTRY_FIRST -> site : table[slot]);
    count = (PLANTED == COUNT_FIRST -> before + 1 : count);
    descriptors[before] = site;
    before++;
    count = before;
    table[slot] = site
}

active [WRITERS] proctype writer() {
    byte site, slot, found, before;
    if :: site = 1 :: site = 2 fi;
    do
    :: search();
       if
       :: found == site -> break
       :: else
       fi;
       if
       :: atomic { describing && PLANTED != NO_TURNS }
       :: atomic { !describing || PLANTED == NO_TURNS -> describing = true; before = used }
#if PLANTED != NO_SECOND_SEARCH
          search();
#endif
          if
          :: found == 0 -> append()
          :: else
          fi;
          atomic { used = before; describing = false }
          break
       fi
    od;
    batch[_pid] = site;
    /* No site is described twice, which is what bounds the room that they take. */
    assert(count <= 2)
}

byte words_read;
bool known[3];

inline learn() {
    seen = count;
    do
    :: words_read < seen -> known[descriptors[words_read]] = true; words_read++
    :: else -> break
    od
}

active proctype host() {
    byte seen, site, writer_number;
    do
    :: select(writer_number : 0 .. 2);
#if PLANTED == HOST_LEARNS_FIRST
       learn();
       site = batch[writer_number];
#else
       site = batch[writer_number];
       learn();
#endif
       atomic { assert(site == 0 || known[site]); seen = 0; site = 0; writer_number = 0 }
    od
}
