const { PrismaPg } = require("@prisma/adapter-pg");
const { PrismaClient } = require("@prisma/client");

module.exports = (connectionString) => new PrismaClient({ adapter: new PrismaPg({ connectionString }) });
