export { SERVICE_ENV } from "../../src/testing/services.js";
