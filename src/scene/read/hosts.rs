//! Reads what belongs to the scene as a whole: hosts, logs and VC's configuration.

use super::Reader;
use super::attributes::When;
use crate::diagnostic::{Problem, quoted};
use crate::expand::{Expanded, Site};
use crate::scene::vocabulary::ElementSpec;
use crate::scene::{Fields, Host, Log, Protocol, host_address, path_within_output};
use crate::value::{Text, Value, list_words};

impl<'a> Reader<'a, '_> {
    pub(super) fn host(&mut self, spec: &'static ElementSpec, element: &Expanded<'a>) -> Option<()> {
        let site = &element.site;
        let fields = self.leaf(spec, element, When::Load)?;
        let (address, format) = match spec.name {
            "host" => (fields.word("address"), fields.value("format")),
            _ => (
                format!("{}:{}", fields.word("remote_ip"), self.port(site, &fields, "remote_port")?).into(),
                fields.value("send_format"),
            ),
        };
        let address = self.or_refuse(site, fields.span_of("address"), host_address(&address))?;
        let host = Host {
            id: fields.word("id"),
            address,
            protocol: match format {
                Some(format) if format.to_text() == "osc" => Protocol::Osc,
                Some(_) => Protocol::Text,
                None => Protocol::ByMessageName,
            },
            latency: fields.number("latency"),
            sound_range: fields
                .number("range")
                .filter(|_| fields.flag("listen_sound_messages"))
                .map(|range| range as f32),
        };
        if host.sound_range.is_none() {
            self.warn_of_idle(site, &["range"], "a host without `listen_sound_messages`");
        }
        if host.protocol == Protocol::Text {
            self.warn_of_idle(site, &["latency"], "a host that takes text");
        }
        match self.hosts.iter().find(|earlier| earlier.id == host.id) {
            Some(earlier) if *earlier != host => self.warn_of_twin(site, &fields),
            Some(_) => {}
            None => self.hosts.push(host),
        }
        Some(())
    }

    pub(super) fn override_hosts(&mut self, overrides: &[(Text, Text)]) {
        for (id, address) in overrides.iter().cloned() {
            match self.hosts.iter_mut().find(|host| host.id == id) {
                Some(host) => host.address = address,
                None => self.hosts.push(Host {
                    id,
                    address,
                    protocol: Protocol::ByMessageName,
                    latency: None,
                    sound_range: None,
                }),
            }
        }
    }

    pub(super) fn log(&mut self, spec: &'static ElementSpec, element: &Expanded<'a>) -> Option<()> {
        let fields = self.leaf(spec, element, When::Load)?;
        let id = fields.word("id");
        let name = fields.value("file").map_or(format!("{id}.csv"), |name| name.to_string());
        let file = self.or_refuse(&element.site, fields.span_of("file"), path_within_output(&name))?;
        let columns = fields.word("columns");
        let columns = match columns.contains(',') {
            true => columns.split(',').map(|column| column.trim().into()).collect(),
            false => list_words(&columns).map(Text::from).collect(),
        };
        let log = Log { id, file, columns };
        match self.logs.iter().find(|earlier| earlier.id == log.id) {
            Some(earlier) if *earlier != log => self.warn_of_twin(&element.site, &fields),
            Some(_) => {}
            None => self.logs.push(log),
        }
        Some(())
    }

    pub(super) fn warn_of_twin(&mut self, site: &Site<'a>, fields: &Fields) {
        let problem = Problem::new(format!("{} is declared twice, and the first counts", quoted(fields.word("id"))));
        self.context.warn(site, problem.hint("rename or remove one"), fields.span_of("id"));
    }

    /// Reads an `<environment>`, or anything inside one.
    pub(super) fn configure(&mut self, spec: &'static ElementSpec, element: &Expanded<'a>) -> Option<()> {
        if spec.name == "udp_remote_client" {
            return self.host(spec, element);
        }
        let (fields, _) = self.sound_fields(spec, &element.site, When::Load);
        let is_other_window = element.site.element.attribute("type").is_some() && fields.written("type").is_none();
        match spec.name {
            "udp_local_server" => self.listen = self.port(&element.site, &fields, "local_port"),
            "window" if !is_other_window => {
                for (attribute, formula) in &fields.written {
                    self.environment.set(attribute, formula.expr.constant()).ok()?;
                }
            }
            _ => {}
        }
        for (spec, child) in self.children(spec, &element.children) {
            self.configure(spec, child);
        }
        Some(())
    }

    /// Reads VC's `<navigation>`.
    pub(super) fn navigation(&mut self, spec: &'static ElementSpec, element: &Expanded<'a>) -> Option<()> {
        let fields = self.leaf(spec, element, When::Load)?;
        let kind =
            fields.value("type").map(|kind| if kind.to_text() == "examine" { Value::text("orbit") } else { kind });
        for (name, value) in [("navigation", kind), ("walk_speed", fields.value("speed"))] {
            if value.is_some() {
                self.environment.set(self.environment.spec.attribute(name)?, value.as_ref()).ok()?;
            }
        }
        Some(())
    }

    pub(super) fn port(&mut self, site: &Site<'a>, fields: &Fields, name: &str) -> Option<u16> {
        let port = fields.written(name)?.expr.eval(&mut self.context.scope).and_then(|port| {
            u16::try_from(port.as_int()?)
                .map_err(|_| Problem::new(format!("{port} is not a port")).hint("write a number up to 65535"))
        });
        self.or_refuse(site, fields.span_of(name), port)
    }
}
