//! Reads what belongs to the scene as a whole: hosts, logs and VC's configuration.

use super::Reader;
use super::attributes::When;
use crate::diagnostic::{Problem, quoted};
use crate::expand::{Expanded, Site};
use crate::scene::parts::environments::NavigationType;
use crate::scene::vocabulary::{
    AttributeSpec, ElementSpec, Format, Tag, ToValue, VcFormat, host, host_id, log, navigation, scene_settings,
    spatializer, udp_local_server, udp_remote_client, window,
};
use crate::scene::{Fields, Host, Log, Protocol, host_address, path_within_output};
use crate::value::{Text, Value, list_words};

impl<'a> Reader<'a, '_> {
    pub(super) fn host(&mut self, spec: &'static ElementSpec, element: &Expanded<'a>) -> Option<()> {
        let site = &element.site;
        let fields = self.leaf(spec, element, When::Load)?;
        let (address, protocol) = if spec.tag == Tag::Host {
            let protocol = fields.get(host::FORMAT).map(|format| match format {
                Format::Osc => Protocol::Osc,
                Format::Text => Protocol::Text,
            });
            (fields.get(host::ADDRESS), protocol)
        } else {
            let port = self.port(site, &fields, udp_remote_client::REMOTE_PORT.spec)?;
            let protocol = fields.get(udp_remote_client::SEND_FORMAT).map(|format| match format {
                VcFormat::Osc => Protocol::Osc,
                VcFormat::Plain | VcFormat::Text => Protocol::Text,
            });
            (format!("{}:{port}", fields.get(udp_remote_client::REMOTE_IP)).into(), protocol)
        };
        let host = Host {
            id: fields.get(host_id::ID),
            address: self.or_refuse(site, fields.span_of(host::ADDRESS), host_address(&address))?,
            protocol: protocol.unwrap_or(Protocol::ByMessageName),
            latency: fields.get(host::LATENCY),
            sound_range: fields.get(spatializer::LISTEN_SOUND_MESSAGES).then(|| fields.get(spatializer::RANGE)),
        };
        if host.sound_range.is_none() {
            self.warn_of_no_effect(site, &[spatializer::RANGE.spec], "a host without `listen_sound_messages`");
        }
        if host.protocol == Protocol::Text {
            self.warn_of_no_effect(site, &[host::LATENCY.spec], "a host that takes text");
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
        let id = fields.get(log::ID);
        let name = fields.get(log::FILE).map_or(format!("{id}.csv"), |name| name.to_string());
        let file = self.or_refuse(&element.site, fields.span_of(log::FILE), path_within_output(&name))?;
        let columns = fields.get(log::COLUMNS).unwrap_or_default();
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
        let Some(id) = fields.id() else { return };
        let name = quoted(id.fixed_text().unwrap_or_default());
        let problem = Problem::new(format!("{name} is declared twice, and the first counts"));
        self.context.warn(site, problem.hint("rename or remove one"), id.span.clone());
    }

    /// Reads an `<environment>`, or anything inside one.
    pub(super) fn configure(&mut self, spec: &'static ElementSpec, element: &Expanded<'a>) -> Option<()> {
        if spec.tag == Tag::UdpRemoteClient {
            return self.host(spec, element);
        }
        let (fields, _) = self.sound_fields(spec, &element.site, When::Load);
        let is_other_window =
            element.site.element.attribute(window::TYPE.spec.name).is_some() && fields.written(window::TYPE).is_none();
        match spec.tag {
            Tag::UdpLocalServer => self.listen = self.port(&element.site, &fields, udp_local_server::LOCAL_PORT.spec),
            Tag::Window if !is_other_window => {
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
        let kind = fields.get(navigation::TYPE).map(NavigationType::from).as_value();
        let speed = fields.get(navigation::SPEED).map(Value::Number);
        for (attribute, value) in [(scene_settings::NAVIGATION.spec, kind), (scene_settings::WALK_SPEED.spec, speed)] {
            if value.is_some() {
                self.environment.set(attribute, value.as_ref()).ok()?;
            }
        }
        Some(())
    }

    pub(super) fn port(&mut self, site: &Site<'a>, fields: &Fields, attribute: &'static AttributeSpec) -> Option<u16> {
        let port = fields.written(attribute)?.expr.eval(&mut self.context.scope).and_then(|port| {
            u16::try_from(port.as_int()?)
                .map_err(|_| Problem::new(format!("{port} is not a port")).hint("write a number up to 65535"))
        });
        self.or_refuse(site, fields.span_of(attribute), port)
    }
}
