import { createDiskSource } from "./disk.js";
import { serverSource } from "./server.js";

// On disk, site.js describes the site's content. From the server, its data is null.
const site = document.getElementById("site").data;

export const dataSource = site ? createDiskSource(site) : serverSource;
