//! Reads `<host>`, and VC's `<udp_remote_client>`.

use super::Reader;
use super::attributes::When;
use crate::diagnostic::Problem;
use crate::expand::{Expanded, Site};
use crate::scene::vocabulary::{
    AttributeSpec, ElementSpec, Format, Tag, VcFormat, host, host_id, spatializer, udp_remote_client,
};
use crate::scene::{Fields, Host, Protocol, host_address};
use crate::value::Text;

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
            Some(earlier) if *earlier != host => self.warn_of_duplicate(site, &fields),
            Some(_) => {}
            None => self.hosts.push(host),
        }
        Some(())
    }

    /// Applies `--host`, which adds a host or changes the address of one.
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

    /// Call once every host is known.
    pub(super) fn check_spatializer(&mut self) {
        if let Some(site) = self.sound_without_file.filter(|_| self.hosts.iter().all(|host| host.sound_range.is_none()))
        {
            let problem = Problem::new("this sound has no file, and the scene has no spatializer to play it")
                .hint("add `href=\"…\"`, or give a host `listen_sound_messages=\"true\"`");
            self.context.warn(&site, problem, site.span());
        }
    }

    pub(super) fn port(&mut self, site: &Site<'a>, fields: &Fields, attribute: &'static AttributeSpec) -> Option<u16> {
        let port = fields.written(attribute)?.expr.eval(&mut self.context.scope).and_then(|port| {
            u16::try_from(port.as_int()?)
                .map_err(|_| Problem::new(format!("{port} is not a port")).hint("write a number up to 65535"))
        });
        self.or_refuse(site, fields.span_of(attribute), port)
    }
}
