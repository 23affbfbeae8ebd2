import { Adoption, Diagnosis, Probe } from "../../contract/doctor.js";
import { adoptDatabase } from "../../operations/database-copy.js";
import { diagnose } from "../../operations/doctor/diagnose.js";
import { getProbe, sendProbe } from "../../operations/doctor/probe.js";
import { type Route, route } from "../route.js";

export const doctorRoutes: Route[] = [
  route({
    name: "diagnose",
    summary: "Check the schema, what wakes the engine, and the tick with the deployment's own settings",
    method: "get",
    path: "/doctor",
    answer: Diagnosis,
    handle: (call) => diagnose(call),
  }),
  route({
    name: "sendProbe",
    summary: "Send a wake that only records its arrival",
    method: "post",
    path: "/doctor/probes",
    needs: "admin",
    answer: Probe,
    statuses: [202],
    handle: (call) => sendProbe(call),
  }),
  route({
    name: "getProbe",
    summary: "Read whether a probe has arrived",
    method: "get",
    path: "/doctor/probes/{id}",
    answer: Probe,
    handle: (call, { id }) => getProbe(call, id),
  }),
  route({
    name: "adoptDatabase",
    summary: "Make a copied database the original, so that its webhooks are sent",
    method: "post",
    path: "/database/adopt",
    needs: "admin",
    answer: Adoption,
    handle: (call) => adoptDatabase(call),
  }),
];
