import { connect } from "node:net";
import { Duplex } from "node:stream";

/** What a Worker's HYPERDRIVE binding gives, over a socket of Node's. */
export function hyperdriveTo(connectionString: string) {
  const { hostname, port, pathname } = new URL(connectionString);
  return {
    connectionString,
    database: pathname.slice(1),
    connect() {
      const socket = connect({ host: hostname, port: Number(port), noDelay: true });
      return { ...Duplex.toWeb(socket), close: async () => void socket.destroy() };
    },
  };
}
