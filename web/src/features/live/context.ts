import { createContext } from "react";

/** `followed`: the session has a stream, had one, or is about to. `total`: how many cards it has, streamed ones included. */
export const LiveContext = createContext({ followed: false, total: 0 });
