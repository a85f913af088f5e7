//! A text sink whose lines the formatting threads make. It can divert some kinds of call to other
//! sinks, as it does `gdbg!` to stderr.

use std::io;

use super::{Sink, Style, Text};
use crate::model::{Record, Route};

/// A main text sink, and the sinks that take some routes in its place. Together they act as one sink,
/// so that lines which share a terminal keep their order.
pub(crate) struct Console {
    main: Text,
    diverted: Vec<(Route, Box<dyn Sink>)>,
    /// Which of the diverted sinks took the last record, if any did.
    last: Option<usize>,
}

impl Console {
    pub(crate) fn new(main: Text) -> Self {
        Self {
            main,
            diverted: Vec::new(),
            last: None,
        }
    }

    pub(crate) fn diverting(mut self, route: Route, sink: impl Sink + 'static) -> Self {
        self.diverted.push((route, Box::new(sink)));
        self
    }

    /// What a formatting thread needs: the style, and the routes that it must leave alone.
    pub(crate) fn plan(&self) -> (Style, Vec<Route>) {
        (
            self.main.style(),
            self.diverted.iter().map(|diverted| diverted.0).collect(),
        )
    }

    /// See [`Text::write_rendered`].
    pub(crate) fn write_rendered(&mut self, text: &str) -> io::Result<bool> {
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
