import { createContext } from "react";

/** `followed`: the session has, or had, a stream. `total`: how many cards it has, streamed ones included. */
export const LiveContext = createContext({ followed: false, total: 0 });
