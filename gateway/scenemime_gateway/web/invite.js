// The QR code that signs another phone in, and may lead it to a room.

import { addresses } from "./addresses.js";
import { post } from "./api.js";
import { h } from "./dom.js";
import { back, card, copyButton, hint } from "./widgets.js";

export function invitePage(room) {
  async function load() {
    const { origin, local } = await addresses();
    return local ? {} : post("/v1/invitations", { origin, room });
  }
  const code = ({ url, qr, seconds }) => [
    h("p", {}, "Point the other phone’s camera at this code. It must be on the same network."),
    h("img", { class: "qr", src: qr, alt: "QR code" }),
    hint(`It works for ${seconds / 3600} hours. Whoever uses it can see and delete everything here.`),
    copyButton("Copy the link", url),
  ];
  const unreachable = () =>
    h("p", {}, "Only this computer reaches the service. Start it with ", h("code", {}, "scenemime up --lan"), ".");
  const view = (invitation) => [
    room ? back(`/rooms/${room}`, "Back to the room") : back("/", "Rooms"),
    card("Add a phone", invitation.url ? code(invitation) : unreachable()),
  ];
  return { title: () => "Add a phone", load, view };
}
