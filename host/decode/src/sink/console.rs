//! A text sink whose lines the formatting threads make. It can divert some kinds of call to other
//! sinks, as it does `gdbg!` to stderr.

use std::io;

use super::text::Style;
use super::{Sink, Text};
use crate::batch::Batches;
use crate::model::{Record, Route};

/// A main text sink, and the sinks that take some routes in its place. Together they act as one sink,
/// so that lines which share a terminal keep their order.
pub struct Console {
    main: Text,
    diverted: Vec<(Route, Box<dyn Sink>)>,
    /// Which of the diverted sinks took the last record, if any did.
    last: Option<usize>,
}

/// Makes a [`Console`]'s text ahead, on any thread.
pub struct Renderer {
    style: Style,
    diverted: Vec<Route>,
}

impl Renderer {
    /// Appends the lines of all these records. Returns `None` if the console must take them one by one.
    pub fn render(&self, batches: &Batches, out: &mut String) -> Option<()> {
        let mut routes = batches.iter().map(|batch| batch.site().properties().route);
        (!routes.any(|route| self.diverted.contains(&route))).then_some(())?;
        self.style.render(batches, out)
    }
}

impl Console {
    /// A console that gives all to `main`.
    pub fn new(main: Text) -> Self {
        Self {
            main,
            diverted: Vec::new(),
            last: None,
        }
    }

    /// Gives the records of `route` to `sink` instead.
    pub fn diverting(mut self, route: Route, sink: impl Sink + 'static) -> Self {
        self.diverted.push((route, Box::new(sink)));
        self
    }

    /// What a formatting thread needs.
    pub fn renderer(&self) -> Renderer {
        Renderer {
            style: self.main.style(),
            diverted: self.diverted.iter().map(|diverted| diverted.0).collect(),
        }
    }

    /// Writes what its [`Renderer`] made, unless that might continue an unfinished line. Returns whether
    /// it did.
    pub fn write_rendered(&mut self, text: &str) -> io::Result<bool> {
        self.main.write_rendered(text)
    }

    fn route(&mut self, index: Option<usize>) -> &mut dyn Sink {
        match index {
            Some(index) => &mut *self.diverted[index].1,
            None => &mut self.main,
        }
    }
}

impl Sink for Console {
    fn record(&mut self, record: &Record) -> io::Result<()> {
        let route = self
            .diverted
            .iter()
            .position(|diverted| diverted.0 == record.site.properties().route);
        if route != self.last {
            self.flush()?;
            self.last = route;
        }
        self.route(route).record(record)
    }

    fn flush(&mut self) -> io::Result<()> {
        let last = self.last.take();
        self.route(last).flush()
    }

    fn sync(&mut self) -> io::Result<()> {
        self.diverted
            .iter_mut()
            .try_for_each(|diverted| diverted.1.sync())?;
        self.main.sync()
    }
}
